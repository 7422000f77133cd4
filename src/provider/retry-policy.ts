import type { HostFailure } from "./failure.js";

const FIRST_BACKOFF_MS = 500;
const MAX_BACKOFF_MS = 20_000;
const ALLOWANCE_MS = 120_000;

/** Decides, for one round, how long to wait after each failure and when to give up. */
export class RetryPolicy {
  private readonly retries = new Map<number, number>();
  private waits = 0;
  private waited = 0;

  /** With a `deadline` (epoch milliseconds), waits may use all the time left. */
  constructor(private readonly deadline?: number) {}

  /** Milliseconds until the next try, or undefined for none. */
  delayAfter({ remedy, retryAt }: HostFailure): number | undefined {
    const allowance = this.deadline === undefined ? ALLOWANCE_MS - this.waited : this.deadline - Date.now();
    const asked = (retryAt ?? 0) - Date.now();
    if (asked > allowance) return undefined;
    if (remedy.do === "retry") {
      const tries = this.retries.get(remedy.times) ?? 0;
      this.retries.set(remedy.times, tries + 1);
      return tries < remedy.times ? this.spend(Math.max(asked, backoff(tries))) : undefined;
    }
    if (remedy.do !== "wait") return undefined;
    // Parallel jobs are all told the same moment, so each adds its own share.
    const jitter = Math.random() * Math.min(250 + asked / 10, (allowance - asked) / 2);
    const delay = asked > 0 ? asked + jitter : backoff(this.waits++);
    return delay > allowance ? undefined : this.spend(delay);
  }

  /** Runs that share a limiter take turns to be refused, so none would use up its own allowance for a long time. */
  hasWaitedTooLong(since: number | undefined): boolean {
    return this.deadline === undefined && since !== undefined && Date.now() - since > ALLOWANCE_MS;
  }

  private spend(ms: number): number {
    this.waited += ms;
    return Math.ceil(ms);
  }
}

const backoff = (tries: number): number =>
  Math.min(FIRST_BACKOFF_MS * 2 ** tries, MAX_BACKOFF_MS) * (0.75 + Math.random() / 2);
