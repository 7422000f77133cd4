import { describe, expect, test } from "vitest";
import { agent, TASK, useTools, world } from "../support/cli.js";
import { call, refuse, say, sh } from "../support/replies.js";

const BUILD_JSON = ["--build", "--output-format", "json"];
const run = (command) => call("run_command", { command });

describe.concurrent("what counts as a change", () => {
  const files = { ".gitignore": "*.log\n", f: "a", "forced.log": "", "old.log": "", "inner/g": "" };
  const repo = "git init -q; git -C inner init -q; git add f; git add -f forced.log";

  test.for([
    ["cat f", repo, []],
    ["echo x >out.log", repo, []],
    ["echo x >out.log", "", []],
    ["touch new; rm new", repo, []],
    ["touch f; printf a >f", repo, []],
    ["touch new", repo, ["new"]],
    ["touch new", "", ["new"]],
    ["rm f", repo, ["f"]],
    ["chmod +x f", repo, ["f"]],
    ["rm .gitignore", repo, [".gitignore"]],
    ["rm -rf .git; touch new", repo, ["new"]],
    ["mkdir -p src/build; touch src/build/a", "", ["src/build/a"]],
    ["mkdir build; touch build/a", "", []],
    ["ln -s f link", repo, ["link"]],
    ["ln -sfn inner link", "ln -s f link", ["link"]],
    ["cp -p f ../was; printf b >f; touch -r ../was f", repo, ["f"]],
    ["echo x >forced.log", repo, ["forced.log"]],
    ["echo x >inner/g", repo, ["inner/g"]],
    ["touch new", "cd ..; git init -q; echo work >.gitignore", ["new"]],
  ])("`%s` (set up by `%s`) changes %j", async ([command, setup, changed]) => {
    const { stdout } = await useTools([["run_command", { command }]], { files, setup, args: BUILD_JSON });
    expect(JSON.parse(stdout).files_changed).toEqual(changed);
  });

  test.for([
    ["write_file", { file_path: "../home/x", content: "" }],
    ["run_command", { command: "touch ~/x" }],
  ])("%s in an added folder counts", async (pair) => {
    const { stdout, home } = await useTools([pair], { args: [...BUILD_JSON, "--add-dir", "../home"] });
    expect(JSON.parse(stdout).files_changed).toEqual([`${home}/x`]);
  });

  test("the run's own log and session do not", async () => {
    const w = await world([run("ls"), say("ok")]);
    expect(
      (await w.shell("XDG_STATE_HOME=$PWD/state agent -m m -p x --build --output-format stream-json >out 2>err")).code,
    ).toBe(6);
  });

  test("nor does what the check writes, though it runs twice", async () => {
    const files = { Makefile: "test:\n\tmkdir -p coverage; date +%N >coverage/x; test -e b\n" };
    const { stdout } = await agent([run("touch a"), say("done"), run("touch b"), say("done")], BUILD_JSON, { files });
    expect(JSON.parse(stdout)).toMatchObject({ exit_code: 0, files_changed: ["a", "b"] });
  });
});

describe.concurrent("when the check runs", () => {
  const files = { Makefile: "test:\n\techo >>../runs; test -e fixed\n" };

  test.for(["Fixed", "Let me fix it", "Shall I?", "I could not", "NO_CHANGE: they pass"])(
    "%j with nothing changed is checked once, sent back once, and is exit 4",
    async (answer) => {
      const ended = await agent([say(answer)], ["--build"], { files });
      expect(ended).toMatchObject({ code: 4, kind: "verify_failed", stderr: expect.stringMatching(/→ .*--verify/) });
      expect([ended.read("../runs"), ended.host.requests.length]).toEqual(["\n", 2]);
      expect(ended.prompts()[1]).toMatch(/leave it alone[^]*GIVE_UP:/);
    },
  );

  test("a run that does its work costs one check and no extra request", async () => {
    const ended = await agent([run("touch fixed"), say("Done.")], ["--build"], { files });
    expect([ended.code, ended.stdout, ended.read("../runs"), ended.host.requests.length]).toEqual([
      0,
      "Done.\n",
      "\n",
      2,
    ]);
    expect(ended.host.requests[0].bytes).toBeLessThan(5400);
  });

  test("a check that has passed is not run again for another gate's send-back", async () => {
    const ended = await agent([say("Fine."), say("NO_CHANGE: Fine.")], ["--build"], { files: { ...files, fixed: "" } });
    expect([ended.code, ended.read("../runs")]).toEqual([0, "\n"]);
  });

  test("a model that keeps trying gets three send-backs", async () => {
    const ended = await agent(({ index }) => (index % 2 ? say("Done.") : run(`touch ${index}`)), ["--build"], {
      files,
    });
    expect([ended.code, ended.read("../runs")]).toEqual([4, "\n\n\n\n"]);
  });

  test("a project that the model creates is checked", async () => {
    expect((await agent([run("printf 'test:; false' >Makefile"), say("Done.")], ["--build"])).code).toBe(4);
  });

  test("what one check leaves running is gone before the next", async () => {
    const check =
      "if [ -e pid ]; then ! grep -q '^State:.[^Z]' /proc/$(cat pid)/status; else sleep 99 & echo $! >pid; false; fi";
    expect((await agent([say("one"), say("two")], ["--verify", check])).code).toBe(0);
  });

  test.for([
    [["false", "true"], 4],
    [["true", "false"], 4],
    [["true", 'grep -x ok "$AGENT_LOOP_ANSWER_FILE"'], 0],
    [['grep other "$AGENT_LOOP_ANSWER_FILE"'], 4],
  ])("--verify %j is exit %i", async ([checks, code]) => {
    expect(
      (
        await agent(
          undefined,
          checks.flatMap((check) => ["--verify", check]),
        )
      ).code,
    ).toBe(code);
  });

  test.for([
    ["a failed check", say("done")],
    ["a rate limit", refuse(429, "free-models-per-day")],
    ["a kill", sh("kill -9 $PPID")],
  ])("a resume after %s owes --verify until it passes", async ([, first]) => {
    const script = ({ body }) => (body.messages.some(({ content }) => content === "next") ? say("done") : first);
    const ended = await agent(script, ["--verify", "test -e fixed"]);
    const resume = async (before) => (await ended.shell(`${before}; agent -c -p next`)).code;
    expect([await resume(":"), await resume("touch fixed"), await resume("rm fixed")]).toEqual([4, 0, 0]);
  });

  test.for([[["--no-verify"]], [["--verify", "true"]]])("%j on a resume replaces what was owed", async ([args]) => {
    const ended = await agent(undefined, ["--verify", "false"]);
    expect((await ended.run([...TASK, "-c", ...args])).code).toBe(0);
  });

  test("--no-verify turns it off, and the default tools have none", async () => {
    const off = await useTools([["run_command", { command: "touch new" }]], {
      files,
      args: ["--build", "--no-verify", "-q"],
    });
    expect(off).toMatchObject({ code: 0, stderr: "" });
    expect(await agent([sh("touch new"), say("ok")], ["-q"], { files })).toMatchObject({ code: 0, stderr: "" });
  });

  test("--verify always runs, in any mode, and a send-back uses a round", async () => {
    const run = await agent(
      [say("first"), say("ok")],
      ["--tools", "none", "--verify", "echo >>runs; echo why; false", "--max-rounds", "2"],
    );
    expect(run).toMatchObject({ code: 4, stdout: "ok\n", stderr: expect.stringContaining("\n  why\n") });
    expect([run.host.requests.length, run.read("runs")]).toEqual([2, "\n\n"]);
  });

  test("--timeout covers it", async () => {
    expect(await agent(undefined, ["--verify", "sleep 99", "--timeout", "1"])).toMatchObject({ code: 124, stdout: "" });
  });

  test("changes with no known check draw a warning", async () => {
    const run = await useTools([["write_file", { file_path: "f", content: "" }]], { args: ["--build", "-q"] });
    expect(run).toMatchObject({ code: 0, stderr: expect.stringContaining("--verify") });
  });
});

test.concurrent("the error of a failed check shows its message, and not its stack", async () => {
  const ended = await agent([say("ok")], ["-q", "--verify", "node check.js"], { files: { "check.js": "missing();" } });
  expect(ended.stderr).toContain("missing is not defined");
  expect(ended.stderr).not.toContain("node:internal");
});
