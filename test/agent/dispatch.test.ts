import { setImmediate } from "node:timers/promises";
import { expect, test } from "vitest";
import { dispatch } from "../../src/agent/dispatch.js";

test("adjacent reading calls run side by side, and a write runs alone", async () => {
  const log = [];
  const planned = ["r1", "r2", "w1", "w2", "r3"].map((name) => {
    const run = async () => {
      log.push(`+${name}`);
      await setImmediate();
      log.push(`-${name}`);
      return { content: name, failed: false };
    };
    return { call: { id: name, name, args: {} }, tool: { mutates: name[0] === "w", run } };
  });
  const results = await dispatch(planned, { round: 1, history: { add() {} }, emit() {} }, new AbortController().signal);
  expect(log.join(" ")).toBe("+r1 +r2 -r1 -r2 +w1 -w1 +w2 -w2 +r3 -r3");
  expect(results.map(({ content }) => content)).toEqual(["r1", "r2", "w1", "w2", "r3"]);
});
