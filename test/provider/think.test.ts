import fc from "fast-check";
import { expect, test } from "vitest";
import { ThinkFilter } from "../../src/provider/think.js";

function filtered(fragments) {
  const filter = new ThinkFilter();
  return fragments.map((fragment) => filter.push(fragment)).join("") + filter.end();
}

test("only a block that opens the reply is dropped, wherever the stream is split", () => {
  const fragments = fc.array(fc.constantFrom("\n", " ", " a", "\n<", "<", "think>", "<think>", "</", "</think>"));
  fc.assert(
    fc.property(fragments, (list) => {
      expect(filtered(list)).toBe(list.join("").replace(/^\s*<think>[^]*?(<\/think>\s*|$)/, ""));
    }),
    { numRuns: 1000 },
  );
});

test("a million blank fragments can open a reply", () => {
  const blank = Array(1_000_000).fill("\n");
  expect(filtered([...blank, "<think>a</think>b"])).toBe("b");
  expect(filtered([...blank, "b"])).toHaveLength(1_000_001);
});
