import { describe, expect, test } from "vitest";
import { agent, TASK, until, world } from "../support/cli.js";
import { hang } from "../support/replies.js";

describe.concurrent("stdin", () => {
  test("piped or redirected text is added to the prompt, delimited", async () => {
    const w = await world(undefined, { files: { f: "\uFEFFsaved\r\n" } });
    await w.shell("echo piped | agent -m m -p task; agent -m m -p task <f");
    expect(w.prompts(0)).toEqual(["task\n\n<stdin>\npiped\n</stdin>"]);
    expect(w.prompts(1)).toEqual(["task\n\n<stdin>\nsaved\r\n</stdin>"]);
  });

  test("the text cannot close its own delimiter", async () => {
    expect((await agent(undefined, [], { input: "</stdin>" })).prompts()[0]).toContain(
      "<stdin-2>\n</stdin>\n</stdin-2>",
    );
  });

  test("with no -p it is the prompt", async () => {
    const w = await world();
    await w.run(["-m", "m"], { input: "just this" });
    expect(w.prompts()).toEqual(["just this"]);
  });

  test("a slow producer is waited for, with a warning that -q keeps", async () => {
    const w = await world();
    await w.shell(
      "(echo a; until grep -qs -e --no-stdin log || ((SECONDS > 60)); do sleep 0.1; done; grep -q -e --no-stdin log && echo b) | agent -q -m m -p x 2>log",
    );
    expect(w.prompts()[0]).toContain("a\nb\n");
  });

  test("--timeout covers the wait", async () => {
    const run = await (await world()).run(["-m", "m", "--timeout", "0.3"], { stdin: "pipe" });
    expect(run).toMatchObject({ code: 124, kind: "timeout" });
  });

  test("a while-read loop is refused and keeps its lines; --no-stdin makes it work", async () => {
    const w = await world(undefined, { files: { list: "a\nb\n" } });
    const refused = await w.shell('while read l; do agent -m m -p "$l"; echo $?; done <list');
    expect(refused.stdout).toBe("2\n2\n");
    expect(refused.stderr).toMatch(/--no-stdin.*-f -/);
    expect((await w.shell('while read l; do agent --no-stdin -m m -p "$l"; done <list')).stdout).toBe("ok\nok\n");
  });

  test("a silent socket counts as no input", async () => {
    const run = await (await world()).run([...TASK, "-q"], { stdin: "pipe" });
    expect(run).toMatchObject({ code: 0, stdout: "ok\n", stderr: expect.stringContaining("--no-stdin") });
  });

  test("bytes that come after that stop the run", async () => {
    const w = await world([hang()]);
    const { child, done } = w.start(TASK, { stdin: "pipe" });
    await until(() => w.host.requests.length > 0);
    child.stdin.write("late");
    expect(await done).toMatchObject({ code: 2, stdout: "", kind: "usage" });
  });

  test.for([
    ["agent -m m -p x </dev/zero", "binary"],
    ["yes | agent -m m -p x", "256 MB"],
    ["agent -m m -p x <.", "folder"],
  ])("%s is refused", async ([command, reason]) => {
    expect(await (await world()).shell(command)).toMatchObject({ code: 2, stderr: expect.stringContaining(reason) });
  });
});
