import { appendFileSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { agent, CLI, ROOT, scratch, sessionsOf, TASK, until, world } from "../support/cli.js";
import { killAndResume, seeded } from "../support/kill.js";
import { call, hang, refuse, say, sh } from "../support/replies.js";

const NEXT = ["-p", "next"];

describe.concurrent("saving", () => {
  test("a run is saved, owner-only, with its version on the first line", async () => {
    const run = await agent([sh("echo hi"), say("ok")]);
    const [{ path, id, entries }] = sessionsOf(run);
    expect(entries[0]).toMatchObject({ version: 2, id, workspace: run.cwd, model: "test/model", title: "the task" });
    expect(entries.map((entry) => entry.message?.role ?? entry.type).join()).toBe(
      "session,run,user,usage,assistant,tool,usage,assistant,end",
    );
    expect([statSync(path).mode & 0o777, statSync(join(path, "..")).mode & 0o777]).toEqual([0o600, 0o700]);
    expect(run.host.requests[0].body.session_id).toBe(id);
  });

  test("not with --no-session or its variable, nor when the run never starts", async () => {
    const w = await world();
    await w.run([...TASK, "--no-session"]);
    await w.run(TASK, { env: { AGENT_LOOP_NO_SESSION: "1" } });
    expect(readdirSync(w.home)).toEqual([]);
    await w.run([...TASK, "--skill", "nope"]);
    expect(sessionsOf(w)).toEqual([]);
  });

  test("a home that cannot be written is one warning, or exit 2 with --session", async () => {
    const w = await world([sh("true"), say("ok")], { env: { XDG_STATE_HOME: "/dev/null/state" } });
    expect(await w.run([...TASK, "-q"])).toMatchObject({
      code: 0,
      stderr: expect.stringMatching(/^⚠ .*not being saved.*\n$/),
    });
    expect(await w.run([...TASK, "--session", "s"])).toMatchObject({ code: 2, kind: "config" });
  });

  test("so is a user with no home at all", async () => {
    const noEntry = 'require("node:os").userInfo = () => { throw new Error("uv_os_get_passwd returned ENOENT"); };';
    const w = await world(undefined, { files: { "no-entry.cjs": noEntry } });
    const run = await w.shell('env -u HOME node -r ./no-entry.cjs "$CLI" -q -m m -p x');
    expect(run).toMatchObject({ code: 0, stdout: "ok\n", stderr: expect.stringContaining("XDG_STATE_HOME") });
  });

  test("so is a disk that fills up, and what was saved still resumes", async () => {
    const w = await world(({ body }) => (body.messages.length > 2 ? say("ok") : sh("seq 1500")));
    const run = await w.shell("ulimit -f 4; agent -q -m m -p x");
    expect(run).toMatchObject({ code: 0, stderr: expect.stringMatching(/^⚠ .*not being saved.*\n$/) });
    expect((await w.run(["-c", ...NEXT])).code).toBe(0);
    expect((await w.shell("ulimit -f 4; agent -m m -p x --session s")).code).toBe(2);
  });

  test("fifty runs at once make fifty whole sessions", async () => {
    const w = await world(({ body }) => say(`re ${body.messages[1].content}`));
    await Promise.all(Array.from({ length: 50 }, (_, i) => w.run(["-m", "m", "-p", `${i}`])));
    const whole = sessionsOf(w).filter(({ entries }) => entries.at(-2).message.content === `re ${entries[0].title}`);
    expect(new Set(whole.map(({ entries }) => entries[0].title)).size).toBe(50);
  });
});

describe.concurrent("resuming", () => {
  test("a run starts empty; -c takes this workspace's latest; -r takes a prefix", async () => {
    const w = await world(undefined, { files: { "sub/f": "" } });
    for (const [cwd, prompt] of [
      [".", "old"],
      [".", "new"],
      ["sub", "elsewhere"],
    ])
      await w.run(["-m", "m", "-C", cwd, "-p", prompt]);
    expect(w.prompts()).toEqual(["elsewhere"]);
    const rows = (await w.run(["--list-sessions"])).stdout
      .trimEnd()
      .split("\n")
      .map((row) => row.split("\t"));
    expect(rows.map((row) => row.at(-1))).toEqual(["new", "old", "elsewhere"]);

    await w.run(["-c", ...NEXT]);
    expect(w.prompts()).toEqual([
      "new",
      expect.stringContaining("background jobs and temporary files are gone"),
      "next",
    ]);
    await w.run(["-r", rows[1][0].slice(0, 8), ...NEXT]);
    expect(w.prompts()[0]).toBe("old");
  });

  test("a session flag replaces AGENT_LOOP_NO_SESSION", async () => {
    const w = await world(undefined, { env: { AGENT_LOOP_NO_SESSION: "1" } });
    await w.run([...TASK, "--session", "s"]);
    expect(sessionsOf(w)).toHaveLength(1);
  });

  test("--session creates or continues a name in this workspace, even down a pipe", async () => {
    const w = await world(undefined, { files: { "sub/f": "" } });
    const run = await w.shell(
      "agent -m m --session ../a -p one | agent --session ../a -p two && agent -C sub -m m --session ../a -p three",
    );
    expect([run.code, w.prompts(1)[0], w.prompts(2)]).toEqual([0, "one", ["three"]]);
  });

  test.for([
    [["-c"]],
    [["-r", "zzzzzzzz"]],
    [["-r", ""]],
    [["--session", ""]],
    [["-c", "--session", "s"]],
    [["--session", "s", "--no-session"]],
  ])("%j is a usage error", async ([args]) =>
    expect(await agent(undefined, args)).toMatchObject({ code: 2, kind: "usage" }),
  );

  test("a resume needs a new prompt, and an ambiguous prefix is refused", async () => {
    const run = await agent();
    expect(await run.run(["-c"])).toMatchObject({ code: 2, kind: "usage" });
    const [{ path, id }] = sessionsOf(run);
    writeFileSync(path.replace(".jsonl", "2.jsonl"), readFileSync(path));
    expect((await run.run(["-r", id.slice(0, 4), ...NEXT])).stderr).toContain("2 sessions");
  });

  test("the model and tools stay unless flags say otherwise; --bare always stays", async () => {
    const w = await world(undefined, { files: { "AGENTS.md": "UNTRUSTED" }, env: { AGENT_LOOP_MODEL: "env" } });
    await w.run([...TASK, "--tools", "grep", "--bare"]);
    await w.run(["-c", ...NEXT]);
    await w.run(["-c", ...NEXT, "-m", "other", "--tools", "glob"]);
    await w.run(["-c", ...NEXT]);
    expect(w.host.requests.map(({ body }, i) => `${body.model} ${w.toolNames(i)}`)).toEqual([
      "test/model grep",
      "test/model grep",
      "other glob",
      "other glob",
    ]);
    expect(w.system()).not.toContain("UNTRUSTED");
  });

  test("a local conversation never leaves by accident, and the printed command resumes it", async () => {
    const w = await world([refuse(400, "no"), say("ok")]);
    const { stderr } = await w.run([...TASK, "-q", "--base-url", w.host.url]);
    expect(await w.run(["-c", ...NEXT])).toMatchObject({ code: 2, stderr: expect.stringContaining("--base-url") });
    expect((await w.shell(/^To resume: agent-loop(.*)/m.exec(stderr)[1].replace(/^/, "agent"))).stdout).toBe("ok\n");
    expect(w.prompts()).toEqual([expect.stringMatching(/^the task\n\n.*\n\nContinue$/)]);
  });

  test("the printed command keeps the run's checks", async () => {
    const run = await agent(
      [say('{"reason":"r","verdict":"no"}')],
      ["--yes-no", "--verify", "test -e 'a b'", "--max-rounds", "1"],
    );
    const resume = /^To resume: agent-loop(.*)/m.exec(run.stderr)[1];
    expect((await run.shell(`agent -q ${resume}; echo $?; touch 'a b'; agent -q ${resume}; echo $?`)).stdout).toBe(
      "r\n4\nr\n5\n",
    );
  });

  test("masks made earlier are still refused, and the secret is not on disk", async () => {
    const w = await world([sh("echo $A_KEY"), say("ok"), sh("echo '[secret:A_KEY]' >f"), say("ok")]);
    await w.run(TASK, { env: { A_KEY: "Zx9-long-enough-value" } });
    await w.run(["-c", ...NEXT]);
    expect([w.has("f"), readFileSync(sessionsOf(w)[0].path, "utf8").includes("Zx9")]).toEqual([false, false]);
  });

  test("a session of format version 1 opens whole, and its reasoning goes only to its own model", async () => {
    const sample = readFileSync(join(ROOT, "test/sessions/version-1.jsonl"), "utf8");
    const w = await world(
      [call("write_file", { file_path: "f", content: "[secret:DB_PASSWORD]" }), say("NO_CHANGE: ok")],
      {
        files: { "../home/.local/state/agent-loop/sessions/sample.jsonl": sample },
      },
    );
    expect((await w.run(["-r", "sample", ...NEXT])).code).toBe(0);
    expect([w.host.requests[0].body.model, w.toolNames().length, w.has("f")]).toEqual(["vendor/model:free", 10, false]);
    expect(w.messages(0).slice(1, -2)).toMatchObject([
      { role: "user", content: "Which port is used?" },
      { role: "user", content: expect.stringContaining("The password is in .env") },
      {
        role: "assistant",
        tool_calls: [{ id: "c2", function: { name: "grep", arguments: '{"pattern":"port"}' } }],
        reasoning_details: [{ signature: "sig" }],
      },
      { role: "tool", tool_call_id: "c2", content: "app.ini:2: port = 8080" },
      { role: "assistant", content: "8080" },
    ]);
    await w.run(["-r", "sample", ...NEXT, "-m", "other"]);
    expect(JSON.stringify(w.messages())).not.toContain("reasoning_details");
    expect(readFileSync(sessionsOf(w)[0].path, "utf8").startsWith(sample)).toBe(true);
  });
});

describe.concurrent("kills and damage", () => {
  test.for([1, 2, 3, 4])("SIGKILL at seeded moment %i loses nothing", async (seed) => {
    expect(await killAndResume(CLI, scratch(), seeded(seed * 7919))).toBeUndefined();
  });

  test("a torn last line is cut, and an unanswered call is marked interrupted", async () => {
    const run = await agent([sh("kill -9 $PPID"), say("ok")]);
    appendFileSync(sessionsOf(run)[0].path, '{"type":"mess');
    expect((await run.run(["-c", ...NEXT])).code).toBe(0);
    expect(run.results()).toEqual([expect.stringContaining("interrupted")]);
    expect(sessionsOf(run)[0].entries.at(-2).message.content).toBe("ok");
  });

  test.for([
    ["a garbled line", (text) => text.replace('"role":"user"', '"ro')],
    ["a lost result", (text) => text.replace(/.*"role":"tool".*\n/, "")],
    ["a garbled header", (text) => text.slice(1)],
    ["a later version", (text) => text.replace('"version":2', '"version":99')],
  ])("%s is corrupt_session, and the file is left alone", async ([, damage]) => {
    const run = await agent([sh("true"), say("ok")]);
    const [{ path }] = sessionsOf(run);
    const damaged = `${damage(readFileSync(path, "utf8"))}{"torn`;
    writeFileSync(path, damaged);
    expect(await run.run(["-c", ...NEXT])).toMatchObject({ code: 2, kind: "corrupt_session" });
    expect(readFileSync(path, "utf8")).toBe(damaged);
  });

  test("of resumes at once, one runs and the others are busy, until it dies", async () => {
    const env = { XDG_STATE_HOME: join(scratch(), "long".repeat(process.platform === "linux" ? 40 : 0)) };
    const w = await world([say("ok"), hang(), say("ok")], { env });
    await w.run();
    const ended = [];
    const runs = [1, 2, 3, 4].map(() => w.start(["-c", ...NEXT]));
    for (const { done } of runs) done.then((run) => ended.push([run.code, run.kind]));
    await until(() => ended.length === 3 && w.host.requests.length === 2);
    expect(ended).toEqual(Array(3).fill([75, "session_busy"]));
    for (const { child } of runs) child.kill("SIGKILL");
    await until(() => ended.length === 4);
    expect((await w.run(["-c", ...NEXT])).code).toBe(0);
  });
});
