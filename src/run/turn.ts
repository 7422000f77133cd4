import { setMaxListeners } from "node:events";
import type { Outcome } from "../agent/loop.js";
import { timeLimit } from "../core/abort.js";
import { asRunError, unfinished } from "../core/endings.js";
import type { Emit } from "../core/events.js";
import { formatSeconds } from "../core/text.js";
import { ResultBuilder, type RunResult } from "./result.js";

/** One task, from its prompt to its result. */
export interface Turn {
  /** Carries the timeout and any interruption to everything that waits. */
  signal: AbortSignal;
  /** When the timeout falls, in epoch milliseconds. */
  deadline?: number;
  /** Reaches the turn's result, and then the front end. */
  emit: Emit;
  /** Adds a step that runs once the outcome is known, whatever it is. The step added last runs first. */
  onEnd: (step: EndStep) => void;
}

type EndStep = (outcome: Outcome) => Promise<void> | void;

/** Runs `work` for `timeoutMs` at most. Whatever happens, there is a result. */
export async function takeTurn(
  timeoutMs: number | undefined,
  front: Pick<Turn, "emit" | "signal">,
  work: (turn: Turn) => Promise<Outcome>,
): Promise<RunResult> {
  const result = new ResultBuilder();
  const emit: Emit = (event) => {
    result.onEvent(event);
    front.emit(event);
  };
  const limit = timeoutMs === undefined ? undefined : timeLimit(front.signal, timeoutMs, () => timedOut(timeoutMs));
  const { signal } = limit ?? front;
  // Calls that run side by side all listen to it, and Node would warn of a leak.
  setMaxListeners(0, signal);
  const failure = (thrown: unknown): Outcome => {
    const error = asRunError(thrown);
    emit({ type: "debug", message: `${(error.cause instanceof Error ? error.cause : error).stack}` });
    return { error };
  };
  const endSteps: EndStep[] = [];
  let outcome: Outcome;
  try {
    signal.throwIfAborted();
    const deadline = timeoutMs && Date.now() + timeoutMs;
    outcome = await work({ signal, emit, deadline, onEnd: (step) => endSteps.unshift(step) });
    signal.throwIfAborted();
  } catch (thrown) {
    // An abort makes other things fail as well, but it is the cause to report.
    outcome = failure(signal.aborted ? signal.reason : thrown);
  }
  limit?.release();
  for (const step of endSteps) {
    try {
      await step(outcome);
    } catch (thrown) {
      outcome = failure(thrown);
    }
  }
  return result.build(outcome);
}

const timedOut = (ms: number): Error =>
  unfinished("timeout", `The time limit of ${formatSeconds(ms)} ran out.`, "Raise --timeout.");
