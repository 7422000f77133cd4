import { asObject, asString } from "./json.js";

/** Every way a run can stop short, and its exit code. */
const EXIT_CODES = {
  usage: 2,
  config: 2,
  missing_key: 2,
  corrupt_session: 2,
  invalid_key: 1,
  no_credit: 1,
  unknown_model: 1,
  no_tool_support: 1,
  data_policy: 1,
  refused: 1,
  bad_request: 1,
  context_overflow: 1,
  empty_reply: 1,
  bad_tool_call: 1,
  internal: 1,
  max_rounds: 3,
  max_cost: 3,
  max_tokens: 3,
  stuck: 3,
  verify_failed: 4,
  schema_failed: 4,
  tests_weakened: 4,
  protected_changed: 4,
  masked_answer: 4,
  gave_up: 6,
  no_change: 6,
  input_unread: 6,
  rate_limit_minute: 75,
  rate_limit_daily: 75,
  provider_busy: 75,
  network: 75,
  session_busy: 75,
  timeout: 124,
  interrupted: 130,
} as const;

/** The one exit code besides 0 that is not a failure. */
export const VERDICT_NO = 5;

export type ErrorKind = keyof typeof EXIT_CODES;
export type Status = "done" | "error" | "limit" | "check_failed" | "not_done" | "interrupted";

export function statusOf(exitCode: number): Status {
  if (exitCode === 0 || exitCode === VERDICT_NO) return "done";
  if (exitCode === 3 || exitCode === 124) return "limit";
  if (exitCode === 4) return "check_failed";
  if (exitCode === 6) return "not_done";
  return exitCode > 128 ? "interrupted" : "error";
}

export interface Explanation {
  /** What was attempted. */
  attempt: string;
  /** What failed. */
  reason: string;
  /** What to try. */
  hint: string;
}

/** A failure that ends the run. One that only goes back to the model is a `ToolError`. */
export class RunError extends Error {
  exitCode: number;
  retryAt?: Date;

  constructor(
    readonly kind: ErrorKind,
    readonly explanation: Explanation,
  ) {
    super(`${explanation.attempt}\n${explanation.reason}`);
    this.exitCode = EXIT_CODES[kind];
  }
}

export const startError = (kind: ErrorKind, reason: string, hint: string): RunError =>
  new RunError(kind, { attempt: "Could not start the run.", reason, hint });

export const usageError = (reason: string, hint = "See agent-loop --help."): RunError =>
  startError("usage", reason, hint);

export const unfinished = (kind: ErrorKind, reason: string, hint: string): RunError =>
  new RunError(kind, { attempt: "Could not finish the task.", reason, hint });

export function interrupted(by: string, signalNumber = 2): RunError {
  const error = unfinished("interrupted", `Interrupted by ${by}.`, "Run it again to retry.");
  error.exitCode = 128 + signalNumber;
  return error;
}

export function asRunError(thrown: unknown): RunError {
  if (thrown instanceof RunError) return thrown;
  const error = unfinished("internal", messageOf(thrown), "This is a bug: report it with the output of --debug.");
  error.cause = thrown;
  return error;
}

export const messageOf = (thrown: unknown): string =>
  thrown instanceof Error ? thrown.message || codeOf(thrown) : String(thrown);

export const codeOf = (thrown: unknown): string => asString(asObject(thrown).code);
