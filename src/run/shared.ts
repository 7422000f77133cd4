import type { Config } from "../options/resolve.js";
import { CostLimit } from "../provider/cost-limit.js";
import { HostClient } from "../provider/host-client.js";
import type { Limiter } from "../provider/limiter.js";
import type { ToolRuntime } from "./tool-runtime.js";

/** What the conversations of one process have in common. Whoever makes it closes what needs closing. */
export interface Shared {
  client: HostClient;
  costLimit?: CostLimit;
  /** The rest is there for the items of a batch, and the parts of a long input. */
  limiter?: Limiter;
  /** A runtime whose MCP servers they all use, and which is enough for those that run no program. */
  runtime?: ToolRuntime;
  /** By what the gates add to each. */
  systemPrompts?: Map<string, string>;
  /** Where all their changes are saved. */
  store?: { storeFolder: () => string; keeps: boolean };
}

export const sharedFor = (config: Config): Shared => ({
  client: new HostClient(config),
  costLimit: config.maxCost === undefined ? undefined : new CostLimit(config.maxCost),
});
