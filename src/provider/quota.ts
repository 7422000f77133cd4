import { usageError } from "../core/endings.js";
import { asNumber, asObject } from "../core/json.js";
import type { Connection } from "./connection.js";
import { get } from "./get.js";

/** Null where the key has no cap, or the host does not say. */
export interface Quota {
  spent_usd: number | null;
  spent_today_usd: number | null;
  cap_usd: number | null;
  cap_left_usd: number | null;
  free_requests_limit: number | null;
  free_requests_left: number | null;
}

export async function fetchQuota(connection: Connection, signal: AbortSignal): Promise<Quota> {
  if (!connection.host.profile.openRouterApi) {
    throw usageError("Only OpenRouter reports a quota.", "Pass --provider openrouter.");
  }
  const key = asObject((await get(connection, "key", "Could not get the key's quota.", signal)).data);
  const free = asObject(key.free_model_daily_requests);
  const figure = (value: unknown): number | null => asNumber(value) ?? null;
  return {
    spent_usd: figure(key.usage),
    spent_today_usd: figure(key.usage_daily),
    cap_usd: figure(key.limit),
    cap_left_usd: figure(key.limit_remaining),
    free_requests_limit: figure(free.limit),
    free_requests_left: figure(free.remaining),
  };
}
