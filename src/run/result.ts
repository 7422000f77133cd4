import type { Outcome } from "../agent/loop.js";
import { type ErrorKind, type Status, statusOf, VERDICT_NO } from "../core/endings.js";
import type { Usage } from "../core/usage.js";
import { Meter } from "../provider/cost-limit.js";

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

/** What is known about a turn so far, kept apart from it so that any ending can be reported. */
export class Tally {
  readonly started = Date.now();
  readonly meter: Meter;
  model?: { name: string };
  rounds = 0;
  sessionId: string | null = null;
  filesChanged: RunResult["files_changed"] = null;

  verification: RunResult["verification"] = null;

  constructor(maxCost?: number) {
    this.meter = new Meter(maxCost);
  }

  result({ answer, data = null, no, error }: Outcome): RunResult {
    const exitCode = error?.exitCode ?? (no ? VERDICT_NO : 0);
    return {
      type: "result",
      status: statusOf(exitCode),
      exit_code: exitCode,
      // The first line keeps its indentation: the answer may be code.
      answer: answer?.replace(/^\s*\n/, "").trimEnd() || null,
      data,
      error: error
        ? {
            kind: error.kind,
            message: error.message.toWellFormed(),
            hint: error.explanation.hint,
            retry_at: error.retryAt?.toISOString() ?? null,
          }
        : null,
      model: this.model?.name ?? null,
      rounds: this.rounds,
      usage: this.meter.total,
      files_changed: this.filesChanged,
      verification: this.verification,
      session_id: this.sessionId,
      duration_ms: Date.now() - this.started,
    };
  }
}
