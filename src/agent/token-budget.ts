/** The share of the window at which the history is compacted. */
const COMPACT_AT = 0.75;
const MIN_TOKENS = 400;

/** The arithmetic of fitting a model's window. An `estimate` comes from bytes; a `size` is as the host would count. */
export class TokenBudget {
  private lastCount?: { size: number; estimate: number };
  private sizePerEstimate = 1;
  private sizeAfterCompaction = 0;

  /** `limit` is the window as the user or a refusal gave it. Many hosts count `outputTokens` against the window. */
  constructor(
    public limit = Infinity,
    private readonly outputTokens = 0,
  ) {}

  size(estimate: number): number {
    if (!this.lastCount) return Math.ceil(estimate * this.sizePerEstimate);
    return this.lastCount.size + estimate - this.lastCount.estimate;
  }

  /** Ignores a count far below the estimate: the host sent none, or it cut the prompt before counting. */
  recordCount(size: number, estimate: number): void {
    this.lastCount = size > estimate / 2 ? { size, estimate } : undefined;
    if (this.lastCount) this.sizePerEstimate = Math.max(1, size / estimate);
  }

  /** The host refused a request as too large. If it named no window, assume one a tenth smaller than the request. */
  recordRefusal({ window, requested }: { window?: number; requested?: number }, estimate: number): void {
    const expected = this.size(estimate);
    this.limit = Math.min(this.limit, window ?? Math.floor(expected * 0.9));
    const size = Math.max(expected, (requested ?? this.limit) - this.outputTokens);
    this.lastCount = { size, estimate };
    this.sizePerEstimate = Math.max(1, size / estimate);
  }

  /** A request for a summary is cut to fit. If it is refused, the window is smaller or the estimates are too low. */
  recordSummaryRefusal(window = Infinity): void {
    if (window < this.limit) this.limit = window;
    else this.sizePerEstimate *= 2;
  }

  recordCompaction(estimate: number): void {
    this.lastCount = undefined;
    this.sizeAfterCompaction = this.size(estimate);
  }

  /** Also waits until half the space that the last compaction left is used, or a large task would compact every round. */
  needsCompaction(size: number, window: number): boolean {
    const available = this.available(window);
    return size >= Math.max(available * COMPACT_AT, (this.sizeAfterCompaction + available) / 2);
  }

  /** The window in estimated tokens, which is what compaction measures in. */
  capacity(window: number): number {
    return this.available(window) / this.sizePerEstimate;
  }

  /** Shrinks the window so that compaction comes while the output still fits. The output gets half at most. */
  private available(window: number): number {
    const forPrompt = Math.max(window - this.outputTokens, window / 2);
    return Math.min(window, forPrompt / COMPACT_AT);
  }
}

/** Compaction aims at half the capacity. If the `fixed` part is large, the rest still gets a quarter of what is free. */
export const roomForHistory = (capacity: number, fixed: number): number =>
  Math.max(capacity / 2 - fixed, (capacity - fixed) / 4, MIN_TOKENS);

export const roomForSummaryRequest = (capacity: number): number => Math.max(capacity / 2, MIN_TOKENS);
