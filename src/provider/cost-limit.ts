import { unfinished } from "../core/endings.js";
import { addUsage, NO_USAGE, type Usage } from "../core/usage.js";

/** Holds the requests of one turn, or of many, to `--max-cost`. Failed requests count too. */
export class CostLimit {
  private spent = NO_USAGE;

  constructor(private readonly maxCost: number) {}

  add(usage: Usage): void {
    this.spent = addUsage(this.spent, usage);
  }

  beforeRequest(): void {
    const spent = this.spent.cost_usd ?? 0;
    if (spent < this.maxCost) return;
    throw unfinished("max_cost", `$${spent} is spent, and --max-cost is $${this.maxCost}.`, "Raise --max-cost.");
  }

  afterReply({ cost_usd }: Usage): void {
    if (cost_usd !== null) return;
    const reason = "The host reports no cost, so --max-cost cannot be enforced.";
    throw unfinished("config", reason, "Bound the run with --max-rounds and --max-tokens instead.");
  }
}
