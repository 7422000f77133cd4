import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { Limiter } from "../../src/provider/limiter.js";
import { RetryPolicy } from "../../src/provider/retry-policy.js";

beforeEach(() => vi.useFakeTimers({ now: 2e12 }));
afterEach(() => vi.useRealTimers());

/** Sends `count` requests, 16 at a time, on a simulated clock. `host` gives a refusal, headers or nothing. */
async function simulate(host, count, rpm) {
  const limiter = new Limiter(rpm);
  const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
  let [left, refused, ended] = [count, 0, 0];
  async function worker() {
    while (left-- > 0) {
      for (;;) {
        await limiter.acquire();
        const startedAt = Date.now();
        const { refusal, headers = {} } = host();
        await sleep(refusal ? 5 : 200);
        limiter.onHeaders(headers);
        limiter.release(startedAt, refusal);
        if (!refusal) break;
        refused++;
      }
      ended = Date.now();
    }
  }
  for (let i = 0; i < 16; i++) void worker();
  await vi.runAllTimersAsync();
  return { refusedEach: refused / count, perMinute: (count / (ended - 2e12)) * 60_000 };
}

function fixedWindow(tell) {
  let [reset, used] = [0, 0];
  return () => {
    if (Date.now() >= reset) [reset, used] = [Date.now() + 60_000, 0];
    return tell(20 - ++used, reset);
  };
}

function slidingWindow() {
  const times = [];
  return () => {
    while (times[0] <= Date.now() - 60_000) times.shift();
    return times.length >= 20 ? { refusal: { retryAt: times[0] + 60_000 } } : times.push(Date.now()) && {};
  };
}

function bucket() {
  let [tokens, at] = [20, Date.now()];
  return () => {
    [tokens, at] = [Math.min(20, tokens + (Date.now() - at) / 3000), Date.now()];
    if (tokens < 1) return { refusal: { retryAt: Date.now() + Math.ceil((1 - tokens) * 3) * 1000 } };
    tokens--;
    return {};
  };
}

test.for([
  [
    "names the reset when it refuses",
    () => fixedWindow((left, reset) => (left < 0 ? { refusal: { retryAt: reset } } : {})),
    0.06,
  ],
  ["names no time", () => fixedWindow((left) => (left < 0 ? { refusal: {} } : {})), 0.25],
  [
    "says what is left",
    () =>
      fixedWindow((left, reset) => ({
        refusal: left < 0 ? { retryAt: reset } : undefined,
        headers: {
          "x-ratelimit-remaining-requests": `${Math.max(left, 0)}`,
          "x-ratelimit-reset-requests": `${reset - Date.now()}ms`,
        },
      })),
    0.01,
  ],
  ["has a sliding window", slidingWindow, 0.1],
  ["refills a bucket", bucket, 0.2],
])("a host that allows 20 a minute and %s is rarely refused, and well used", async ([, host, most]) => {
  const { refusedEach, perMinute } = await simulate(host(), 600);
  expect(refusedEach).toBeLessThanOrEqual(most);
  expect(perMinute).toBeGreaterThan(17);
});

test("one stray refusal does not slow a host with no limit", async () => {
  let count = 0;
  expect(
    (await simulate(() => (++count === 3 ? { refusal: { retryAt: Date.now() + 1000 } } : {}), 2000)).perMinute,
  ).toBeGreaterThan(4000);
});

test("--rpm sets the pace", async () => {
  expect((await simulate(() => ({}), 300, 30)).perMinute).toBeCloseTo(30, 0);
});

test("it knows since when the host has refused every request", () => {
  const limiter = new Limiter();
  limiter.release(Date.now(), {});
  vi.advanceTimersByTime(121_000);
  limiter.release(Date.now(), {});
  expect(new RetryPolicy().hasWaitedTooLong(limiter.refusingSince)).toBe(true);
  expect(new RetryPolicy(Date.now() + 1000).hasWaitedTooLong(limiter.refusingSince)).toBe(false);
  limiter.release(Date.now());
  expect(new RetryPolicy().hasWaitedTooLong(limiter.refusingSince)).toBe(false);
});
