import { setMaxListeners } from "node:events";
import type { Outcome } from "../agent/loop.js";
import { timeLimit, type TimeLimit } from "../core/abort.js";
import { asRunError, unfinished } from "../core/endings.js";
import type { Emit } from "../core/events.js";
import { formatSeconds } from "../core/text.js";
import { checkOptions, type RunOptions, timeoutMs } from "./options.js";
import { type RunResult, Tally } from "./result.js";

/** One task, from its prompt to its result. */
export interface Turn {
  options: RunOptions;
  tally: Tally;
  /** Carries the timeout and any interruption to everything that waits. */
  signal: AbortSignal;
  /** When the timeout falls, in epoch milliseconds. */
  deadline?: number;
}

/** Runs `work` under the options' time limit. Whatever happens, there is a result. */
export async function takeTurn(
  options: RunOptions,
  { emit, signal }: { emit: Emit; signal: AbortSignal },
  work: (turn: Turn) => Promise<Outcome>,
): Promise<RunResult> {
  const tally = new Tally(options.maxCost);
  let limit: TimeLimit | undefined;
  try {
    checkOptions(options);
    const ms = timeoutMs(options.timeout);
    const timedOut = (): Error =>
      unfinished("timeout", `The time limit of ${formatSeconds(ms ?? 0)} ran out.`, "Raise --timeout.");
    limit = ms === undefined ? undefined : timeLimit(signal, ms, timedOut);
    signal = limit?.signal ?? signal;
    // Calls that run side by side all listen to it, and Node would warn of a leak.
    setMaxListeners(0, signal);
    signal.throwIfAborted();
    const outcome = await work({ options, tally, signal, deadline: ms && tally.started + ms });
    signal.throwIfAborted();
    return tally.result(outcome);
  } catch (thrown) {
    // What an abort breaks on its way out is not the cause.
    const error = asRunError(signal.aborted ? signal.reason : thrown);
    emit({ type: "debug", message: `${(error.cause instanceof Error ? error.cause : error).stack}` });
    return tally.result({ error });
  } finally {
    limit?.release();
  }
}
