import { describe, expect, test } from "vitest";
import { agent, useTools, world } from "../support/cli.js";
import { call, refuse, say, sh } from "../support/replies.js";

describe.concurrent("when the check runs", () => {
  const files = { Makefile: "test:\n\tfalse\n", ".gitignore": "*.log\n", f: "a", "forced.log": "", "inner/g": "" };
  const repo = "git init -q; git -C inner init -q; git add f; git add -f forced.log";

  test.for([
    ["cat f", repo, 0],
    ["echo x >out.log", repo, 0],
    ["echo x >out.log", "", 0],
    ["touch new; rm new", repo, 0],
    ["touch new", repo, 4],
    ["touch new", "", 4],
    ["rm f", repo, 4],
    ["rm -rf .git; touch new", repo, 4],
    ["mkdir -p src/build; touch src/build/a", "", 4],
    ["mkdir build; touch build/a", "", 0],
    ["ln -s f link", repo, 4],
    ["cp -p f ../was; printf b >f; touch -r ../was f", repo, 4],
    ["echo x >forced.log", repo, 4],
    ["echo x >inner/g", repo, 4],
    ["touch new", "cd ..; git init -q; echo work >.gitignore", 4],
    ["make test || true", repo, 4],
  ])("after `%s` (set up by `%s`), exit %i", async ([command, setup, code]) => {
    expect((await useTools([["run_command", { command }]], { files, setup })).code).toBe(code);
  });

  test("a write in an added folder counts", async () => {
    const args = ["--build", "--add-dir", "../home"];
    expect((await useTools([["write_file", { file_path: "../home/x", content: "" }]], { files, args })).code).toBe(4);
  });

  test("so does a command's", async () => {
    const args = ["--build", "--add-dir", "../home"];
    const env = { AGENT_LOOP_NO_SESSION: "1" };
    expect((await useTools([["run_command", { command: "touch ~/x" }]], { files, args, env })).code).toBe(4);
  });

  test("what one check leaves running is gone before the next", async () => {
    const check =
      "if [ -e pid ]; then ! grep -q '^State:.[^Z]' /proc/$(cat pid)/status; else sleep 99 & echo $! >pid; false; fi";
    expect((await agent(undefined, ["--verify", check])).code).toBe(0);
  });

  test.for([
    ["a failed check", "touch new", say("done"), 4],
    ["a rate limit", "touch new", refuse(429, "free-models-per-day"), 4],
    ["a kill", "touch new; kill -9 $PPID", say("done"), 4],
    ["a rate limit, with no change", "ls", refuse(429, "free-models-per-day"), 0],
  ])("a resume after %s owes the check until it passes", async ([, command, last, code]) => {
    const script = ({ index, body }) =>
      index === 0
        ? call("run_command", { command })
        : body.messages.some(({ content }) => content === "next")
          ? say("done")
          : last;
    const run = await agent(script, ["--build"], { files });
    const resume = async (makefile) => (await run.shell(`printf '${makefile}' >Makefile; agent -c -p next`)).code;
    expect([await resume("test:; false"), await resume("test:; true"), await resume("test:; false")]).toEqual([
      code,
      0,
      0,
    ]);
  });

  test("the run's own log and session are no change", async () => {
    const w = await world([call("run_command", { command: "ls" }), say("ok")], { files });
    expect(
      (await w.shell("XDG_STATE_HOME=$PWD/state agent -m m -p x --build --output-format stream-json >out 2>err")).code,
    ).toBe(0);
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
    const run = await agent(undefined, [
      "--tools",
      "none",
      "--verify",
      "echo >>runs; echo why; false",
      "--max-rounds",
      "2",
    ]);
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
