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
  /** Null unless the run followed what changed on disk. */
  files_changed: string[] | null;
  /** Those of them that were test files already. */
  tests_changed: string[] | null;
  /** The calls that the boundary or `protect` refused. */
  denied: { tool: string; reason: string }[];
  /** The path of a patch that holds the work which `atomic` or an undo took back. */
  patch: string | null;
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
    tests_changed: null,
    denied: [],
    patch: null,
    verification: null,
    session_id: null,
  };

  onEvent(event: RunEvent): void {
    const { soFar } = this;
    if (event.type === "start" || event.type === "retry") soFar.model = event.model;
    if (event.type === "round") soFar.rounds = event.round;
    if (event.type === "usage") soFar.usage = addUsage(soFar.usage, event.usage);
    if (event.type === "changed") [soFar.files_changed, soFar.tests_changed] = [event.files, event.tests];
    if (event.type === "reverted") soFar.patch = event.patch ?? null;
    if (event.type === "denied") soFar.denied.push({ tool: event.tool, reason: event.reason });
    if (event.type === "verification") soFar.verification = { command: event.command, passed: event.passed };
    if (event.type === "saved") soFar.session_id = event.session_id;
  }

  build(outcome: Outcome): RunResult {
    const { answer = "", data = null, error } = outcome;
    const exitCode = exitCodeOf(outcome);
    const isDone = statusOf(exitCode) !== "not_done";
    return {
      type: "result",
      status: statusOf(exitCode),
      exit_code: exitCode,
      answer: (isDone && withoutEmptyLines(answer)) || null,
      data: isDone ? data : null,
      error: error ? describe(error) : null,
      ...this.soFar,
      duration_ms: Date.now() - this.started,
    };
  }
}

export const exitCodeOf = ({ error, no, exitCode }: Outcome): number =>
  error?.exitCode ?? exitCode ?? (no ? VERDICT_NO : 0);

/** Drops empty lines at both ends, and nothing more: spaces and tabs count in code, patches and tables. */
export function withoutEmptyLines(text: string): string {
  let end = text.length;
  while (text[end - 1] === "\n") end -= text[end - 2] === "\r" ? 2 : 1;
  return /\S/.test(text) ? text.slice(0, end).replace(/^[ \r\n]*\n/, "") : "";
}

/** The result of something that failed before its turn began. */
export const failedResult = (thrown: unknown): RunResult => new ResultBuilder().build({ error: asRunError(thrown) });

const describe = ({ kind, message, explanation, retryAt }: RunError): RunResult["error"] => ({
  kind,
  message: message.toWellFormed(),
  hint: explanation.hint,
  retry_at: retryAt?.toISOString() ?? null,
});
