import { unfinished } from "../core/endings.js";
import { addUsage, NO_USAGE, type Usage } from "../core/usage.js";

/** Adds up what a run has used, failed requests included, and holds it to `--max-cost`. */
export class Meter {
  total = NO_USAGE;

  constructor(private readonly maxCost?: number) {}

  get limited(): boolean {
    return this.maxCost !== undefined;
  }

  add(usage: Usage): void {
    this.total = addUsage(this.total, usage);
  }

  beforeRequest(): void {
    const spent = this.total.cost_usd ?? 0;
    if (this.maxCost === undefined || spent < this.maxCost) return;
    throw unfinished("max_cost", `$${spent} is spent, and --max-cost is $${this.maxCost}.`, "Raise --max-cost.");
  }

  afterReply({ cost_usd }: Usage): void {
    if (!this.limited || cost_usd !== null) return;
    const reason = "The host reports no cost, so --max-cost cannot be enforced.";
    throw unfinished("config", reason, "Bound the run with --max-rounds and --max-tokens instead.");
  }
}
