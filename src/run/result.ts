import type { Outcome } from "../agent/loop.js";
import { asRunError, type ErrorKind, type RunError, type Status, statusOf, VERDICT_NO } from "../core/endings.js";
import type { RunEvent } from "../core/events.js";
import { addUsage, NO_USAGE, type Usage } from "../core/usage.js";

export interface RunResult {
  type: "result";
  status: Status;
  exit_code: number;
  answer: string | null;
  /** The parsed answer, with `jsonSchema` or `yesNo`. */
  data: unknown;
  error: { kind: ErrorKind; message: string; hint: string; retry_at: string | null } | null;
  model: string | null;
  rounds: number;
  usage: Usage;
  /** Null unless an editing tool was on offer. */
  files_changed: string[] | null;
  /** Null when no check ran. */
  verification: { command: string; passed: boolean } | null;
  /** Null unless the run is saved. */
  session_id: string | null;
  duration_ms: number;
}

/** Keeps a turn's result up to date from its events, so that there is one whenever and however the turn ends. */
export class ResultBuilder {
  private readonly started = Date.now();
  private readonly soFar: Omit<
    RunResult,
    "type" | "status" | "exit_code" | "answer" | "data" | "error" | "duration_ms"
  > = {
    model: null,
    rounds: 0,
    usage: NO_USAGE,
    files_changed: null,
    verification: null,
    session_id: null,
  };

  onEvent(event: RunEvent): void {
    const { soFar } = this;
    if (event.type === "start" || event.type === "retry") soFar.model = event.model;
    if (event.type === "round") soFar.rounds = event.round;
    if (event.type === "usage") soFar.usage = addUsage(soFar.usage, event.usage);
    if (event.type === "changes") soFar.files_changed = event.files;
    if (event.type === "verification") soFar.verification = { command: event.command, passed: event.passed };
    if (event.type === "saved") soFar.session_id = event.session_id;
  }

  build({ answer, data = null, no, error }: Outcome): RunResult {
    const exitCode = error?.exitCode ?? (no ? VERDICT_NO : 0);
    return {
      type: "result",
      status: statusOf(exitCode),
      exit_code: exitCode,
      // The first line keeps its indentation: the answer may be code.
      answer: answer?.replace(/^\s*\n/, "").trimEnd() || null,
      data,
      error: error ? describe(error) : null,
      ...this.soFar,
      duration_ms: Date.now() - this.started,
    };
  }
}

/** The result of something that failed before its turn began. */
export const failedResult = (thrown: unknown): RunResult => new ResultBuilder().build({ error: asRunError(thrown) });

const describe = ({ kind, message, explanation, retryAt }: RunError): RunResult["error"] => ({
  kind,
  message: message.toWellFormed(),
  hint: explanation.hint,
  retry_at: retryAt?.toISOString() ?? null,
});
