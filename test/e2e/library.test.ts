import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { isRunning, ROOT, world } from "../support/cli.js";
import { call, calls, delta, event, hang, say, sh } from "../support/replies.js";

test("a TypeScript program uses the packed library to run two agents at once", async () => {
  const script = ({ body }) => {
    if (body.model === "stopped") return sh("sleep 999 & echo $! >pid; wait");
    if (body.messages.length === 2)
      return calls([
        ["weather", { city: "x" }],
        ["weather", { city: "Oslo" }],
      ]);
    return body.messages.length === 5 ? call("grep", { pattern: "mine" }) : say('{"degrees": 3}');
  };
  const files = { "program.mts": readFileSync(`${ROOT}/test/support/program.mts`), "a/f": "mine", "b/f": "" };
  const w = await world(script, { files });
  // Unpacked by hand beside its one dependency, so that no registry is needed.
  const built = await w.shell(`set -e; mkdir -p node_modules/agent-loop
    npm pack --silent --ignore-scripts "${ROOT}" >/dev/null; tar -xzf *.tgz -C node_modules/agent-loop --strip-components 1
    ln -s "${ROOT}/node_modules/@vscode" "${ROOT}/node_modules/@types" node_modules
    "${ROOT}/node_modules/.bin/tsc" --strict --module nodenext --target es2022 --types node --skipLibCheck program.mts
    find node_modules/agent-loop -name '*.map' -o -name NOTICES.txt -o -name debug | sort`);
  expect(built).toMatchObject({
    code: 0,
    stdout: "node_modules/agent-loop/dist/NOTICES.txt\nnode_modules/agent-loop/skills/debug\n",
  });

  const run = await w.shell("node program.mjs");
  expect(run).toMatchObject({ code: 0, stderr: "" });
  expect(JSON.parse(run.stdout)).toMatchObject({
    answered: { status: "done", data: { degrees: 3 }, rounds: 3 },
    stopped: { status: "interrupted", exit_code: 130 },
    thrown: { error: { kind: "internal" } },
    invalid: { exit_code: 2, error: { kind: "usage" } },
    results: [expect.stringContaining("fewer than 2 characters"), '{"city":"Oslo","degrees":3}', "f:1: mine"],
    untouched: true,
  });
  expect(isRunning(w.read("b/pid"))).toBe(false);
});

test.for([
  ["sandBox: true", "The nearest is sandbox"],
  ["sandbox: 'yes'", "sandbox takes true or false"],
  ["tools: 'grep'", "tools takes a list"],
  ["maxRounds: '3'", "maxRounds takes a whole number"],
  ["quiet: true", 'no option "quiet"'],
  ["build: true, plan: true", "Only one of build, plan and tools"],
  ["customTools: [{ name: 'x' }]", "customTools takes"],
  ["signal: true", "AbortSignal"],
])("the option %s is refused before any request", async ([option, text]) => {
  const w = await world();
  const { exit_code, error } = await w.library(`print(await runAgent({ prompt: "x", model: "m", ${option} }))`);
  expect([exit_code, error.kind, w.host.connections]).toEqual([2, "usage", 0]);
  expect(error.message).toContain(text);
});

test("an option that is undefined or off is no option", async () => {
  const options = "sandbox: undefined, build: false, plan: true, timeout: 60";
  const result = await (await world()).library(`print(await runAgent({ prompt: "x", model: "m", ${options} }))`);
  expect(result).toMatchObject({ exit_code: 0, answer: "ok" });
});

test("fifty runs on one signal draw no warning, and all end with it", async () => {
  const w = await world([hang(event(delta({ content: "so far" })))]);
  const codes = await w.library(`
    const controller = new AbortController();
    let begun = 0;
    const onEvent = ({ type }) => type === "text" && ++begun === 50 && controller.abort();
    const run = () => runAgent({ prompt: "x", model: "m", signal: controller.signal, onEvent });
    print((await Promise.all(Array.from({ length: 50 }, run))).map((result) => result.exit_code));`);
  expect(codes).toEqual(Array(50).fill(130));
});
