import { readdirSync, readFileSync, statSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { agent, CLI, ROOT, scratch, sessionsOf, TASK, until, world } from "../support/cli.js";
import { killAndUndo, seeded } from "../support/kill.js";
import { call, calls, delta, DONE, event, hang, raw, refuse, say, sh } from "../support/replies.js";
import { terminal } from "../support/terminal.js";
import { describeTree, randomCalls, WORKSPACES } from "../support/tree.js";

const run = (command) => call("run_command", { command });
const JSON_OUT = ["--output-format", "json"];
const GIVE_UP = say("GIVE_UP: no");
const files = { a: "old\n", b: "b\n" };
const STATE = ".local/state/agent-loop";

describe.concurrent("random changes", () => {
  const cases = Object.keys(WORKSPACES).flatMap((name) => [1, 2, 3, 4, 5, 6].map((seed) => [name, seed]));

  test.for(cases)("in %s, seed %i, leave nothing behind, and the patch brings them back", async ([name, seed]) => {
    const random = seeded(seed * 7919 + name.length);
    const w = await world([calls([["run_command", { command: "touch marker" }], ...randomCalls(random, 10)]), GIVE_UP]);
    expect((await w.shell(`set -e; ${WORKSPACES[name]}`)).code).toBe(0);
    const look = () => [w.cwd, `${w.base}/main`].flatMap((folder) => (w.has(folder) ? describeTree(folder) : []));
    const before = look();
    const atomic = seed % 2 === 0;
    let ended = await w.run([...TASK, "--build", ...JSON_OUT, ...(atomic ? ["--atomic"] : [])]);
    expect(ended.code).toBe(6);
    if (!atomic) {
      expect(look()).not.toEqual(before);
      ended = await w.run(["--undo", ...JSON_OUT]);
      expect(ended.code).toBe(0);
    }
    expect(look()).toEqual(before);
    // git cannot apply a binary patch to a file whose line ends it converts.
    const applied = await w.shell(
      `echo >.gitattributes; git -c apply.whitespace=nowarn apply ${JSON.parse(ended.stdout).patch}`,
    );
    expect([applied.code, w.has("marker")], applied.stderr).toEqual([0, true]);
  });

  test.for([1, 2, 3])("a kill at seeded moment %i can be undone", async (seed) => {
    expect(await killAndUndo(CLI, scratch(), seeded(seed * 7919))).toBeUndefined();
  });
});

describe.concurrent("--undo and --diff", () => {
  test("take a session's runs from the last, say where the patch is, and tell the model", async () => {
    const w = await world([run("echo one >a"), say("ok"), run("echo two >a; rm b"), say("NO_CHANGE: ok")], { files });
    await w.run([...TASK, "--build"]);
    await w.run([...TASK, "-c"]);
    await w.run([...TASK, "-c"]);
    expect((await w.run(["--diff"])).stdout).toMatch(/^diff --git a\/a b\/a[^]*-one\n\+two\n[^]*deleted file/);
    const undone = await w.run(["--undo", "-q"]);
    expect([undone.code, undone.stdout, w.read("a"), w.read("b")]).toEqual([0, "", "one\n", "b\n"]);
    expect(readFileSync(/patch: (.*)/.exec(undone.stderr)[1], "utf8")).toContain("+two");
    await w.run(["--undo", sessionsOf(w)[0].id.slice(0, 6)]);
    expect([w.read("a"), (await w.run(["--undo"])).code]).toEqual(["old\n", 2]);
    await w.run([...TASK, "-c"]);
    expect(w.prompts().at(-2)).toMatch(/undone: a, b/);
  });

  test.for(["echo mine >>a", "echo mine >b", "chmod +x a"])("after `%s`, nothing is touched", async (since) => {
    const ended = await agent([run("echo new >a; rm b; touch c"), say("ok")], ["--build"], { files });
    await ended.shell(since);
    const before = describeTree(ended.cwd);
    expect([(await ended.run(["--undo"])).code, describeTree(ended.cwd)]).toEqual([2, before]);
  });

  test("other files, and what the check wrote, may have changed since", async () => {
    const ended = await agent([run("echo new >a"), say("ok")], ["--build", "--verify", "date >report; date >stamp"], {
      files,
    });
    expect((await ended.run(["--diff"])).stdout).not.toContain("report");
    expect((await ended.shell("echo mine | tee b report; agent --undo")).code).toBe(0);
    expect([ended.read("a"), ended.read("b"), ended.read("report"), ended.has("stamp")]).toEqual([
      "old\n",
      "mine\n",
      "mine\n",
      false,
    ]);
  });

  test("the patch applies in a subfolder of a repository, byte for byte, and an added folder is put back", async () => {
    const w = await world([run(String.raw`printf 'caf\351\n' >>f; echo new >../../home/g`), say("ok")], {
      files: { "pkg/f": "f\n", "../home/g": "g" },
    });
    const script = `git init -q; cd pkg; agent -q -m m -p x --build --add-dir ~ && cp f ../wanted && agent --diff >../patch && agent --undo`;
    expect((await w.shell(`${script} && git apply --include='pkg/*' ../patch && cmp f ../wanted`)).code).toBe(0);
    expect([w.read("../home/g"), w.read("patch")]).toEqual(["g", expect.stringContaining("b/../home/g")]);
  });

  test.for(["| tee log", "| cat | tee -a log >/dev/null"])(
    "a log written by `%s` is no change, and stays",
    async (pipe) => {
      const w = await world([run("sleep 0.2"), run("sleep 0.21"), say("I did it.")]);
      const ended = await w.shell(`set -o pipefail; agent -m m -p x --build --atomic 2>&1 ${pipe}`);
      expect([ended.code, w.read("log")]).toEqual([6, expect.stringMatching(/round 1[^]*no_change/)]);
    },
  );

  test("outside git, a build folder that was there is put back, and one that is only a cache is no change", async () => {
    const w = await world([run("rm -r build; mkdir dist; touch dist/x target/y"), say("GIVE_UP: no")], {
      files: { "build/release.sh": "mine", "target/CACHEDIR.TAG": "" },
    });
    const ended = await w.run([...TASK, "--build", "--atomic"]);
    expect([w.read("build/release.sh"), ended.stderr]).toEqual([
      "mine",
      expect.stringContaining("Put back: build/release.sh."),
    ]);
  });

  test("resuming keeps --protect and --atomic until a run ends well", async () => {
    let replies = [say("GIVE_UP: no")];
    const w = await world(() => replies.shift() ?? say("ok"), { files });
    await w.run([...TASK, "--protect", "a", "--atomic"]);
    const resume = async (command) => {
      replies = [sh(command)];
      return [(await w.run(["-c", "-p", "next"])).code, w.read("a"), w.has("new")];
    };
    expect(await resume("echo x >a; touch new")).toEqual([4, "old\n", false]);
    expect(await resume("touch new")).toEqual([0, "old\n", true]);
    expect(await resume("echo x >a")).toEqual([0, "x\n", true]);
  });

  test("a run that was not followed is not said to be undone", async () => {
    const ended = await agent([sh("echo new >a"), say("ok")], [], { files });
    expect([
      (await ended.run(["--undo"])).code,
      (await ended.run(["--diff"])).code,
      ended.has(`../home/${STATE}/changes`),
    ]).toEqual([2, 2, false]);
  });

  test("what is kept is private, holds only what changed, and outlives the repository", async () => {
    const w = await world([run("echo new >a"), say("ok")], { files });
    await w.shell("git init -q; git add a; head -c 3000000 /dev/urandom >untracked");
    await w.run([...TASK, "--build"]);
    const kept = readdirSync(`${w.home}/${STATE}/changes`, { recursive: true }).map((name) =>
      statSync(`${w.home}/${STATE}/changes/${name}`),
    );
    expect(kept.filter(({ mode }) => mode & 0o077)).toEqual([]);
    expect(kept.reduce((sum, { size }) => sum + size, 0)).toBeLessThan(100_000);
    expect([(await w.shell("rm -rf .git; agent --undo")).code, w.read("a")]).toEqual([0, "old\n"]);
  });

  test.for([
    "mv .env env.bak",
    "mv data old; echo more >>a",
    "mv web app",
    "mv lib lib2",
    "echo new >>linked",
    "mv .env a",
  ])("`%s` loses no ignored file, history or link", async (command) => {
    const w = await world([run(command), GIVE_UP], {
      files: { ...files, ".gitignore": ".env\ndata/\n", ".env": "1", "data/x": "2", "web/.env": "3", "lib/c": "4" },
    });
    await w.shell("git -C lib init -q; ln a linked");
    const before = describeTree(w.cwd);
    expect((await w.shell("agent -m m -p x --build; agent --undo")).code).toBe(0);
    expect([describeTree(w.cwd), statSync(`${w.cwd}/linked`).nlink > 1 || command.endsWith(" a")]).toEqual([
      before,
      true,
    ]);
  });

  test.for([
    [[], 0],
    [["--build"], 2],
  ])("after a later run with %j that changed nothing, --undo is exit %i", async ([args, code]) => {
    const ended = await agent([run("echo new >a"), say("ok")], ["--build"], { files });
    await ended.run([...TASK, ...args]);
    expect([(await ended.run(["--undo"])).code, ended.read("a")]).toEqual([code, code ? "new\n" : "old\n"]);
  });

  test("in a hook, git's variables lead nowhere near the user's index", async () => {
    const w = await world([run("echo new >a"), GIVE_UP], { files });
    await w.shell("git init -q; git add .");
    const before = describeTree(w.cwd);
    await w.run([...TASK, "--build", "--atomic"], {
      env: { GIT_DIR: `${w.cwd}/.git`, GIT_INDEX_FILE: `${w.cwd}/.git/index` },
    });
    expect(describeTree(w.cwd)).toEqual(before);
  });

  test.for(["", "--no-session"])("/diff and /undo work in -i %s", async (flag) => {
    const w = await world([run("echo new >a"), say("Edited."), say("Noted.")], { files });
    const t = terminal(w, `agent -i -m m -p x ${flag}`);
    for (const [seen, line] of [
      ["tokens:", "/diff"],
      ["+new", "/undo"],
      ["Put back: a.", "next"],
      ["Noted.", ""],
    ]) {
      await t.see(seen);
      await t.see(/❯$/);
      t.type(line ? `${line}\r` : "\x04");
    }
    expect([await t.exit(), w.read("a"), w.prompts()[1]]).toEqual([0, "old\n", expect.stringContaining("undone: a")]);
  });
});

describe.concurrent("--atomic", () => {
  const change = "echo new >a; rm b; (while :; do date >late; sleep 0.01; done) &";

  test.for([
    [1, refuse(401, "no"), []],
    [3, sh("true"), ["--max-rounds", "2"]],
    [4, say("ok"), ["--verify", "touch report; false"]],
    [75, refuse(429, "free-models-per-day"), ["--no-session"]],
    [124, sh("touch c; sleep 99"), ["--timeout", "3"]],
  ])("exit %i puts everything back, and keeps the work", async ([code, last, args]) => {
    const ended = await agent([sh(change), last], ["--atomic", "-q", ...args, ...JSON_OUT], { files });
    const { patch, files_changed } = JSON.parse(ended.stdout);
    expect([ended.code, readdirSync(ended.cwd), ended.read("a"), files_changed]).toEqual([
      code,
      ["a", "b"],
      "old\n",
      [],
    ]);
    expect([ended.stderr.includes(patch), statSync(patch).mode & 0o777, readFileSync(patch, "utf8")]).toEqual([
      true,
      0o600,
      expect.stringContaining("+new"),
    ]);
  });

  test("so does a signal, but the run's own log stays", async () => {
    const w = await world([sh("echo new >a"), hang()], { files });
    const ended = w.shell('node "$CLI" -m m -p x --atomic 2>log & echo $! >../pid; wait $!');
    await until(() => w.host.requests.length === 2);
    process.kill(Number(w.read("../pid")), "SIGTERM");
    expect([(await ended).code, w.read("a"), w.read("log")]).toEqual([
      143,
      "old\n",
      expect.stringContaining("Put back: a."),
    ]);
  });

  test.for([
    [0, "yes"],
    [5, "no"],
  ])("exit %i keeps the changes", async ([code, verdict]) => {
    const ended = await agent(
      [sh("echo new >a"), say(JSON.stringify({ reason: "r", verdict }))],
      ["--atomic", "--yes-no"],
      { files },
    );
    expect([ended.code, ended.read("a")]).toEqual([code, "new\n"]);
  });

  test("a commit is not taken back, and the user is told", async () => {
    const commit = "git -c user.name=t -c user.email=t@example.com commit -qam x";
    const w = await world([sh(`echo new >a; ${commit}`), GIVE_UP], { files });
    expect((await w.shell(`git init -q; git add .; ${commit}; agent -m m -p x --atomic`)).stderr).toContain("HEAD was");
  });

  test("a file past the limit is exit 2 before any request, unless it is ignored", async () => {
    const w = await world();
    expect(await w.shell("truncate -s 101M huge; agent -m m -p x --atomic")).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("huge"),
    });
    expect([w.host.requests.length, (await w.shell("echo huge >.gitignore; agent -m m -p x --atomic")).code]).toEqual([
      0, 0,
    ]);
  });
});

describe.concurrent("--show", () => {
  test("gives prompts, calls, checks, and each run's ending, served model, cost and files", async () => {
    const served = raw(
      event({ id: "gen-1", model: "real/model", ...delta({ content: "Done." }, "stop"), usage: { cost: 0.25 } }) + DONE,
    );
    const ended = await agent([run("touch new"), served], ["--build", "--verify", "false"]);
    expect((await ended.run(["--show"])).stdout).toMatch(
      /Prompt: the task\n {2}run_command .*touch new[^]*Model: Done\.\n {2}check: false · failed[^]*exit 4 \(verify_failed\).*\nServed by: real\/model\nCost: \$0\.5 .*\nChanged: new\n$/,
    );
    expect(sessionsOf(ended)[0].entries.findLast(({ type }) => type === "usage").served).toEqual({
      model: "real/model",
      generation: "gen-1",
    });
  });

  test.for([
    [1, /Which port is used\?[^]*Model: 8080/],
    [2, /check: npm test · failed[^]*Changed: app.ini\nUndone: app.ini/],
  ])("a session of format version %i is shown and resumes", async ([version, text]) => {
    const sample = readFileSync(`${ROOT}/test/sessions/version-${version}.jsonl`);
    const w = await world(undefined, { files: { [`../home/${STATE}/sessions/sample.jsonl`]: sample } });
    expect((await w.run(["--show", "sample"])).stdout).toMatch(text);
    expect((await w.run(["-r", "sample", "--plan", "--no-verify", "-p", "next"])).code).toBe(0);
    expect(w.messages().filter(({ role }) => role === "tool")).toHaveLength(1);
  });
});
