import { plural } from "../core/text.js";
import type { RunResult } from "../run/result.js";
import type { Activity } from "./activity.js";
import { dim, plain } from "./style.js";

const BAR_CELLS = 20;
const RETRY_NOTE_EVERY_MS = 30_000;

/** Shows how far a batch is: as a bar on a terminal, and as one line at the end. */
export class Progress {
  /** How many lines the input has, once that is known or can be estimated. */
  expectedLines?: number;
  private readonly started = Date.now();
  private readonly counts = { items: 0, failed: 0, reused: 0 };
  private line = 0;
  private retryNotedAt = 0;
  private firstFailure?: string;

  constructor(
    private readonly activity: Activity,
    private readonly isShown: boolean,
  ) {
    if (isShown) activity.spinner.start("starting", () => this.status());
  }

  add({
    result,
    reused,
    item,
    index,
  }: {
    result: RunResult;
    reused?: boolean;
    item: { line?: number };
    index: number;
  }): void {
    this.counts.items++;
    this.line = item.line ?? 0;
    if (reused) this.counts.reused++;
    if (!result.error) return;
    this.counts.failed++;
    this.firstFailure ??= `item ${index} (${result.error.kind}): ${result.error.message.split("\n")[1]}`;
  }

  /** Says now and then why the batch is waiting. A line for each retry would drown the rest. */
  noteRetry(reason: string): void {
    if (Date.now() - this.retryNotedAt < RETRY_NOTE_EVERY_MS) return;
    this.retryNotedAt = Date.now();
    this.activity.onEvent({ type: "info", message: reason });
  }

  finish(): void {
    const { items, failed, reused } = this.counts;
    this.activity.pause();
    if (failed > 0) {
      this.activity.onEvent({
        type: "warning",
        message: `${failed} of ${plural(items, "item")} failed. The first was ${this.firstFailure}`,
      });
    }
    if (this.isShown && items > 0) {
      this.activity.line(
        dim(plain(`› ${items - failed} done${reused > 0 ? `, ${reused} of them by an earlier run` : ""}`)),
      );
    }
  }

  private status(): string {
    const { items, failed, reused } = this.counts;
    const perSecond = (items - reused) / ((Date.now() - this.started) / 1000);
    const parts = [
      plural(items, "item"),
      ...(failed > 0 ? [`${failed} failed`] : []),
      perSecond < 1 ? `${Math.round(perSecond * 60)}/min` : `${Math.round(perSecond)}/s`,
    ];
    if (!this.expectedLines || this.line === 0 || perSecond === 0) return parts.join(" · ");
    const share = Math.min(1, this.line / this.expectedLines);
    const seconds = Math.ceil((items / share - items) / perSecond);
    const bar = "█".repeat(Math.round(share * BAR_CELLS)).padEnd(BAR_CELLS, "░");
    return [bar, ...parts, `${seconds < 120 ? `${seconds} s` : `${Math.round(seconds / 60)} min`} left`].join(" · ");
  }
}
