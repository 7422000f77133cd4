import { unfinished } from "../core/endings.js";
import type { Emit } from "../core/events.js";
import { addUsage, NO_USAGE, type Usage } from "../core/usage.js";

const NO_COST = "The host reports no cost, so --max-cost cannot be enforced.";

/** Holds the requests of one turn, or of many, to `--max-cost`. Failed requests count too. */
export class CostLimit {
  private spent = NO_USAGE;
  private isBlind = false;

  constructor(private readonly maxCost: number) {}

  add(usage: Usage): void {
    this.spent = addUsage(this.spent, usage);
  }

  beforeRequest(): void {
    if (this.isBlind) throw unfinished("config", NO_COST, "Bound the run with --max-rounds and --max-tokens instead.");
    const spent = this.spent.cost_usd ?? 0;
    if (spent < this.maxCost) return;
    throw unfinished("max_cost", `$${spent} is spent, and --max-cost is $${this.maxCost}.`, "Raise --max-cost.");
  }

  /** After a reply whose cost the host did not report. An answer is paid for already, so only further work is stopped. */
  costIsUnknown(isAnswer: boolean, emit: Emit): void {
    this.isBlind = true;
    if (!isAnswer) this.beforeRequest();
    emit({ type: "warning", message: NO_COST });
  }
}
