import type { ErrorKind } from "../core/endings.js";
import { looksFree } from "./catalogue.js";

/** Failures of one model. The others belong to the account, the request or the network, and a switch would not help. */
const MODEL_FAULTS: ErrorKind[] = ["provider_busy", "empty_reply", "unknown_model", "no_tool_support", "data_policy"];

/** Which of the models still in `reserve` are worth trying after a failure, in order. */
export function worthTrying(reserve: string[], kind: ErrorKind): string[] {
  // The daily limit covers all free models at once.
  if (kind === "rate_limit_daily") return reserve.filter((slug) => !looksFree(slug));
  return MODEL_FAULTS.includes(kind) ? reserve : [];
}
