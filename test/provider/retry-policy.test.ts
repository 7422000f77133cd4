import { expect, test } from "vitest";
import { HostFailure, RETRY } from "../../src/provider/failure.js";
import { RetryPolicy } from "../../src/provider/retry-policy.js";

function delays(remedy) {
  const [policy, all] = [new RetryPolicy(), []];
  for (let delay; (delay = policy.delayAfter(new HostFailure("provider_busy", "", remedy)));) all.push(delay);
  return all;
}

test("retries back off from about half a second, with jitter", () => {
  expect(delays(RETRY).map((ms) => Math.round(Math.log2(ms / 500)) + 1)).toEqual([1, 2, 3, 4]);
  expect(delays(RETRY)).not.toEqual(delays(RETRY));
});

test("waits with no advice from the host use most of two minutes, and no more", () => {
  const total = delays({ do: "wait" }).reduce((a, b) => a + b);
  expect(total).toBeGreaterThan(94_000);
  expect(total).toBeLessThan(120_100);
});
