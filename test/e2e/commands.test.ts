import { readdirSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { agent, isRunning, until, world } from "../support/cli.js";
import { call, refuse, say, sh } from "../support/replies.js";

const bash = async (command, options?) => (await agent([sh(command), say("ok")], [], options)).results()[0];

describe.concurrent("Bash", () => {
  test.for([
    ["echo 1; echo 2 >&2; echo 3 >/dev/stdout; echo 4 >/dev/stderr", "1\n2\n3\n4\n"],
    ["echo no; exit 7", "ERROR (Exit Code 7):\nno\n"],
    ["kill -9 $$", "ERROR (Exit Code 137):\n"],
    ["echo ' '", "(no output)"],
    ["cat; [ -t 1 ] || (: </dev/tty) 2>/dev/null || echo none", "none\n"],
    ["echo $PAGER $GIT_PAGER $GIT_EDITOR $GIT_TERMINAL_PROMPT", "cat cat true 0\n"],
    ["sleep 999 & echo back", "back\n"],
    ["sleep 0.1 & wait; echo waited", "waited\n"],
  ])("%s", async ([command, result]) => {
    expect(await bash(command)).toBe(result);
  });

  test("a child's late output does not leak into the next result", async () => {
    const script = [
      sh("(until [ -e go ]; do sleep 0.05; done; echo late; touch said) &"),
      sh("touch go; until [ -e said ]; do sleep 0.05; done; echo own"),
      say("ok"),
    ];
    expect((await agent(script)).results()).toEqual(["(no output)", "own\n"]);
  });

  test("a command may clear the temporary folder", async () => {
    expect((await agent([sh("rm -r $TMPDIR/*"), sh("echo on"), say("ok")])).results()[1]).toBe("on\n");
  });

  test("a long line keeps its end", async () => {
    expect(await bash("seq 9999 | tr '\\n' ,; echo FATAL")).toMatch(/^1,2[^\n]*\[truncated[^\n]*FATAL\n\[truncated/);
  });

  test.runIf(process.platform === "linux")("a command that the system cannot take is a result", async () => {
    expect(await bash(`: ${"x".repeat(140_000)}`)).toContain("too long");
    expect(await bash("echo \0")).toContain("NUL");
  });

  test("a timeout sends SIGTERM, then SIGKILL, and returns the partial output", async () => {
    const command = "trap 'echo term' TERM; echo $$ >pid; echo partial; while :; do sleep 0.1; done";
    const run = await agent([call("Bash", { command, timeout_ms: 2000 }), sh("kill -0 $(cat pid)"), say("ok")]);
    expect(run.results()[0]).toMatch(/^ERROR \(Exit Code 124\):.*\npartial\n[^]*term/);
    expect(run.results()[1]).toContain("No such process");
  });

  test("long output keeps its head and tail, and the whole is in a private file", async () => {
    const check = ({ body }) => {
      const path = /is in (\S+)/.exec(body.messages.at(-1).content)[1];
      return sh(`seq 500000 | cmp - ${path} && ls -l ${path}`);
    };
    const run = await agent((request) => [() => sh("seq 500000"), check, () => say("ok")][request.index](request));
    expect(run.results()[0]).toMatch(/^1\n2\n[^]*\n\[truncated: .*\]\n[^]*\n499999\n500000$/);
    expect(run.results()[0].split("\n").length).toBeLessThanOrEqual(2000);
    expect(run.results()[1]).toMatch(/^-rw------- /);
  });

  test("the file stops at 64 MB, and the end of one huge line is still shown", async () => {
    const script = [
      sh("head -c 70000000 /dev/zero | tr '\\0' x; echo END"),
      sh("cat $TMPDIR/*/output-* | wc -c"),
      say("ok"),
    ];
    const [result, size] = (await agent(script)).results();
    expect(result).toMatch(/up to 64 MB[^]*xEND$/);
    expect(Number(size)).toBe(64 * 1024 ** 2);
  });

  test("AGENT_LOOP_MAX_TOOL_OUTPUT sets the size, and must be a number", async () => {
    const result = await bash("seq 999", { env: { AGENT_LOOP_MAX_TOOL_OUTPUT: "900" } });
    expect([result.length <= 900, result.includes("[truncated")]).toEqual([true, true]);
    expect(await agent(undefined, [], { env: { AGENT_LOOP_MAX_TOOL_OUTPUT: "big" } })).toMatchObject({
      kind: "config",
    });
  });
});

describe.concurrent("clean-up", () => {
  const spawners = [
    "",
    "trap '' TERM; ",
    "exec env -i ",
    ...(process.platform === "linux" ? ["exec setsid ", "exec env -i setsid "] : []),
  ];
  const litter = `${spawners.map((how) => `(${how}sleep 999) & echo $! >>pids;`).join(" ")} seq 9999`;

  function expectClean(w) {
    const pids = w.read("pids").trim().split("\n");
    expect(pids).toHaveLength(spawners.length);
    expect(pids.filter(isRunning)).toEqual([]);
    expect(readdirSync(w.tmp)).toEqual([]);
  }

  test.for([
    [0, say("ok"), []],
    [1, refuse(401, "no"), []],
    [124, sh("sleep 999"), ["--timeout", "5"]],
  ])("exit %i leaves no process and no file", async ([code, last, args]) => {
    const run = await agent([sh(litter), last], args);
    expect(run.code).toBe(code);
    expectClean(run);
  });

  test.for([
    ["SIGHUP", 129],
    ["SIGINT", 130],
    ["SIGTERM", 143],
  ])("nor does %s", async ([signal, code]) => {
    const w = await world([sh(`${litter}; touch ready; sleep 999`)]);
    const { child, done } = w.start();
    await until(() => w.has("ready"));
    child.kill(signal);
    expect(await done).toMatchObject({ code, stdout: "", kind: "interrupted" });
    expectClean(w);
  });
});
