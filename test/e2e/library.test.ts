import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { isRunning, ROOT, world } from "../support/cli.js";
import { call, calls, say, sh } from "../support/replies.js";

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
