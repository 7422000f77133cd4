/** The longest delay that a timer can hold; a longer one would fire at once. */
export const MAX_TIMER_MS = 2 ** 31 - 1;

/** Settles like `work`, unless `signal` aborts first: then it throws the signal's reason. */
export function abortable<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason as Error);
    if (signal.aborted) abort();
    signal.addEventListener("abort", abort);
    void work.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}

/** Settles like `work`, or with undefined once `ms` have passed. */
export function within<T>(ms: number, work: Promise<T>): Promise<T | undefined> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(resolve, Math.min(ms, MAX_TIMER_MS), undefined);
    void work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

export const sleep = (ms: number, signal: AbortSignal): Promise<unknown> =>
  within(ms, abortable(new Promise(() => {}), signal));

export interface TimeLimit {
  signal: AbortSignal;
  release(): void;
}

/** A signal that follows `parent`, and aborts with `reason()` when the time is up. */
export function timeLimit(parent: AbortSignal, ms: number, reason: () => Error): TimeLimit {
  const controller = new AbortController();
  const follow = (): void => controller.abort(parent.reason);
  const timer = setTimeout(() => controller.abort(reason()), Math.min(ms, MAX_TIMER_MS));
  if (parent.aborted) follow();
  parent.addEventListener("abort", follow);
  return {
    signal: controller.signal,
    release() {
      clearTimeout(timer);
      parent.removeEventListener("abort", follow);
    },
  };
}
