import { expect, test } from "vitest";
import { roomForHistory, roomForSummaryRequest, TokenBudget } from "../../src/agent/token-budget.js";

test("a size is the host's last count plus the estimate of what was added", () => {
  const budget = new TokenBudget();
  expect(budget.size(1000)).toBe(1000);
  budget.recordCount(2000, 1000);
  expect(budget.size(1100)).toBe(2100);
  expect(budget.capacity(8000)).toBe(4000);
});

test("a count far below the estimate is ignored, and a low one never enlarges the capacity", () => {
  const budget = new TokenBudget();
  budget.recordCount(600, 1000);
  expect([budget.size(1000), budget.capacity(8000)]).toEqual([600, 8000]);
  budget.recordCount(500, 1000);
  expect(budget.size(1000)).toBe(1000);
});

test("after a compaction, estimates are scaled by what the host last counted", () => {
  const budget = new TokenBudget();
  budget.recordCount(2000, 1000);
  budget.recordCompaction(300);
  expect(budget.size(300)).toBe(600);
});

test.for([
  ["three quarters of the window", 0, 0, 6000],
  ["three quarters, if the output fits in the rest", 1000, 0, 6000],
  ["the size that leaves room for the output", 3500, 0, 4500],
  ["half the window, however large the output", 50_000, 0, 4000],
  ["halfway from a large compacted history to the window", 0, 7000, 7500],
])("compaction starts at %s", ([, output, compacted, threshold]) => {
  const budget = new TokenBudget(undefined, output);
  budget.recordCompaction(compacted);
  expect(budget.needsCompaction(threshold - 1, 8000)).toBe(false);
  expect(budget.needsCompaction(threshold, 8000)).toBe(true);
});

test("an unknown window needs no compaction", () => {
  expect(new TokenBudget().needsCompaction(1e9, Infinity)).toBe(false);
});

test.for([
  ["no figures", {}, 4500, 5000],
  ["a window", { window: 8000 }, 8000, 7000],
  ["both figures", { window: 8000, requested: 10_000 }, 8000, 9000],
  ["a window above the user's", { window: 30_000, requested: 31_000 }, 20_000, 30_000],
])("a refusal with %s sets the limit and the size", ([, refusal, limit, size]) => {
  const budget = new TokenBudget(20_000, 1000);
  budget.recordRefusal(refusal, 5000);
  expect([budget.limit, budget.size(5000)]).toEqual([limit, size]);
});

test("a refused summary lowers the limit if it names a smaller window, and otherwise halves the capacity", () => {
  const budget = new TokenBudget(8000);
  budget.recordSummaryRefusal(4000);
  expect([budget.limit, budget.capacity(4000)]).toEqual([4000, 4000]);
  budget.recordSummaryRefusal(4000);
  budget.recordSummaryRefusal();
  expect([budget.limit, budget.capacity(4000)]).toEqual([4000, 1000]);
});

test("the history and a summary's request always get some room", () => {
  expect([1000, 4000, 7900].map((fixed) => roomForHistory(8000, fixed))).toEqual([3000, 1000, 400]);
  expect([8000, 100].map(roomForSummaryRequest)).toEqual([4000, 400]);
});
