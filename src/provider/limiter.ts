import type { RunError } from "../core/endings.js";
import { asString, type JsonObject } from "../core/json.js";

/** After this many requests at a pace that seems known, one more is tried, in case the host allows more. */
const PROBE_EVERY = 60;
const FIRST_BACKOFF_MS = 500;
const MAX_BACKOFF_MS = 20_000;
/** A quota that resets later than this is a daily one, and no reason to wait. */
const MAX_QUOTA_WAIT_MS = 120_000;

/**
 * Paces the requests that many runs send to one host. It learns how many the host takes between one refusal and the
 * next, and how long that lasts. Once it has seen the same number twice, it waits without being refused.
 */
export class Limiter {
  closedBy?: RunError;
  /** Since when the host has refused every request, if it has. */
  refusingSince?: number;
  private readonly waiting: { resolve: () => void; reject: (error: Error) => void }[] = [];
  private timer?: NodeJS.Timeout;
  private inFlight = 0;
  /** When the next request may start, by `--rpm`. */
  private nextAt = 0;
  /** What the last response's headers said is left. */
  private quota = { left: Infinity, until: 0 };

  private window = { openedAt: Date.now(), sent: 0, refused: 0 };
  private learnt?: { requests: number; ms: number; seenTwice: boolean };
  private sinceRefusal = 0;
  /** Set by a refusal. If the host named no time, one request at a time finds out when the wait is over. */
  private refusal?: { until: number; isGuess: boolean; backoff: number };

  constructor(private readonly rpm = Infinity) {}

  /** Resolves when a request may start. Each has to be followed by `release`. */
  acquire(): Promise<void> {
    return new Promise((resolve, reject) => {
      this.waiting.push({ resolve, reject });
      this.admit();
    });
  }

  /** `refused` is given if the host's rate limit refused the request, with the time that it named, if any. */
  release(startedAt: number, refused?: { retryAt?: number }): void {
    this.inFlight--;
    const { refusal } = this;
    const wasScout = refusal?.isGuess && startedAt >= refusal.until;
    this.refusingSince = refused && (this.refusingSince ?? Date.now());
    if (refused) {
      this.window.refused++;
      const backoff = wasScout ? Math.min(refusal.backoff * 2, MAX_BACKOFF_MS) : (refusal?.backoff ?? FIRST_BACKOFF_MS);
      const isGuess = refused.retryAt === undefined || refused.retryAt > Date.now() + MAX_QUOTA_WAIT_MS;
      const until = isGuess ? Date.now() + backoff : (refused.retryAt ?? 0);
      this.refusal = { until: Math.max(until, refusal?.until ?? 0), isGuess, backoff };
    } else if (wasScout) {
      this.window.sent--;
      this.reopen(startedAt);
      this.window.sent++;
    }
    this.admit();
  }

  readonly onHeaders = (headers: JsonObject): void => {
    const left =
      headers["x-ratelimit-remaining-requests"] ??
      headers["x-ratelimit-remaining"] ??
      headers["anthropic-ratelimit-requests-remaining"] ??
      headers["ratelimit-remaining"];
    if (left === undefined) return;
    const until = resetTime(
      asString(
        headers["x-ratelimit-reset-requests"] ??
          headers["x-ratelimit-reset"] ??
          headers["anthropic-ratelimit-requests-reset"] ??
          headers["ratelimit-reset"],
      ),
    );
    // The host may not have counted the other requests that are in flight.
    if (until < Date.now() + MAX_QUOTA_WAIT_MS) this.quota = { left: Number(left) - (this.inFlight - 1), until };
  };

  /** No further request starts. */
  close(reason: RunError): void {
    this.closedBy ??= reason;
    this.admit();
  }

  private admit(): void {
    clearTimeout(this.timer);
    if (this.closedBy) for (const { reject } of this.waiting.splice(0)) reject(this.closedBy);
    while (this.waiting.length > 0) {
      const now = Date.now();
      const wait = this.waitMs(now);
      // Infinity means until a request in flight has ended.
      if (wait > 0 && wait < Infinity) this.timer = setTimeout(() => this.admit(), wait);
      if (wait > 0) return;
      this.inFlight++;
      this.window.sent++;
      this.sinceRefusal++;
      this.quota.left--;
      this.nextAt = Math.max(this.nextAt, now - 1) + 60_000 / this.rpm;
      this.waiting.shift()?.resolve();
    }
  }

  private waitMs(now: number): number {
    const { refusal, quota } = this;
    const notBefore = Math.max(this.nextAt, refusal?.until ?? 0, quota.left <= 0 ? quota.until : 0);
    if (notBefore > now) return notBefore - now;
    if (refusal?.isGuess) return this.inFlight > 0 ? Infinity : 0;
    if (refusal) this.reopen(now);

    const { learnt, window } = this;
    if (!learnt || window.sent < learnt.requests) return 0;
    if (!learnt.seenTwice || this.sinceRefusal >= PROBE_EVERY) {
      // One at a time at first, so that a refusal costs one request, and more for as long as the host takes them.
      return this.inFlight > (window.sent - learnt.requests) / 4 ? Infinity : 0;
    }
    // A little late, so as not to arrive just before the host's own window opens.
    const opensAt = window.openedAt + learnt.ms * 1.01 + 20;
    if (opensAt > now) return opensAt - now;
    this.window = { openedAt: now, sent: 0, refused: 0 };
    return 0;
  }

  private reopen(now: number): void {
    const { sent, refused, openedAt } = this.window;
    const requests = sent - refused;
    if (requests > 0) {
      this.learnt = {
        requests,
        ms: now - openedAt,
        seenTwice: requests === this.learnt?.requests,
      };
    }
    this.window = { openedAt: now, sent: 0, refused: 0 };
    this.sinceRefusal = 0;
    this.refusal = undefined;
  }
}

const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };

/** Hosts give epoch milliseconds, epoch seconds, seconds from now, a duration such as "1m30s", or a date. */
function resetTime(text: string): number {
  const number = Number(text || NaN);
  if (number > 1e9) return number > 1e11 ? number : number * 1000;
  if (number >= 0) return Date.now() + number * 1000;
  const parts = [...text.matchAll(/([\d.]+)(ms|s|m|h)/g)];
  return parts.length > 0
    ? parts.reduce((time, [, amount, unit = ""]) => time + Number(amount) * (UNIT_MS[unit] ?? 0), Date.now())
    : Date.parse(text);
}
