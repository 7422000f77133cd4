import type { LibraryOptions } from "./options/table.js";
import type { AgentEvent } from "./core/events.js";
import { type CallerOptions, withCaller } from "./library/caller.js";
import type { RunResult } from "./run/result.js";
import { runOnce } from "./run/run.js";

export type { ErrorKind, Status } from "./core/endings.js";
export type { CustomTool } from "./core/tools.js";
export type { Usage } from "./core/usage.js";
export type { AgentEvent, RunResult };

export interface AgentOptions extends LibraryOptions, CallerOptions {}

/** One item's result. If the whole batch is stopped, the last result says why, and its `index` is null. */
export interface BatchResult<Item = unknown> extends RunResult {
  index: number | null;
  item: Item | null;
}

/** Runs one task. It never rejects: a failure is a result with an `error`. */
export const runAgent = (options: AgentOptions): Promise<RunResult> => withCaller(options, runOnce);

/** Runs the prompt for each item: text, or an object whose fields fill the prompt. Results come in order. It never throws. */
export async function* runBatch<Item>(
  items: Iterable<Item> | AsyncIterable<Item>,
  options: AgentOptions,
): AsyncGenerator<BatchResult<Item>> {
  yield* (await import("./library/batch-results.js")).batchResults(items, options);
}
