import { expect, test } from "vitest";
import { TASK, world } from "../support/cli.js";
import { call, say } from "../support/replies.js";

const SPY = `
const vm = require("node:vm");
vm.Script = class extends vm.Script {
  constructor(code, options) {
    super(code, options);
    const verdict = !options.cachedData ? "absent" : this.cachedDataRejected ? "rejected" : "accepted";
    require("node:fs").appendFileSync("verdicts", verdict + "\\n");
  }
};`;

/** What V8 made of the bytecode of each chunk, in a run that loads some of them late. */
async function verdicts(nodeFlags) {
  const w = await world([call("read_file", { file_path: "spy.cjs" }), say("ok")], { files: { "spy.cjs": SPY } });
  const args = TASK.map((arg) => `'${arg}'`).join(" ");
  expect(await w.shell(`node ${nodeFlags} --require ./spy.cjs "$CLI" ${args}`)).toMatchObject({ code: 0 });
  return w.read("verdicts").trimEnd().split("\n");
}

test("V8 accepts the saved bytecode of every chunk that a run loads", async () => {
  const all = await verdicts("");
  expect(all.length).toBeGreaterThan(1);
  expect(new Set(all)).toEqual(new Set(["accepted"]));
});

test("under other V8 flags the bytecode is rejected, and the run still works", async () => {
  expect(new Set(await verdicts("--no-opt"))).toEqual(new Set(["rejected"]));
});
