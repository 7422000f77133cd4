import type { ErrorKind } from "../core/endings.js";
import { looksFree } from "./catalogue.js";
import type { HostFailure } from "./failure.js";

const UNUSABLE: ErrorKind[] = ["unknown_model", "no_tool_support", "data_policy"];

/** The models to fall back on. A failure of the account, the request or the network is no reason to switch. */
export class Fallbacks {
  /** The last model that was left only because it was busy. */
  private busy?: string;

  constructor(private reserve: string[]) {}

  /** The model to go on with after this failure, if any. `fresh` means that there is nothing to compact. */
  after(failed: string, { kind, remedy }: HostFailure, fresh: boolean): string | undefined {
    if (kind === "rate_limit_daily") {
      // It covers all free models at once.
      this.reserve = this.reserve.filter((slug) => !looksFree(slug));
      this.busy = undefined;
      return this.reserve.shift();
    }
    if (kind === "provider_busy" || kind === "empty_reply") {
      if (this.reserve.length > 0) this.busy = failed;
      return this.reserve.shift();
    }
    const tooSmall = kind === "context_overflow" && fresh && this.busy !== undefined;
    if (!UNUSABLE.includes(kind) && remedy.do !== "switch_model" && !tooSmall) return undefined;
    // A withdrawn fallback must not turn a passing outage into a final failure.
    return this.reserve.shift() ?? (this.busy === failed ? undefined : this.busy);
  }
}
