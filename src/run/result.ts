import { type ErrorKind, statusOf, type Status } from "../core/endings.js";
import type { Usage } from "../core/usage.js";
import type { Outcome } from "../agent/loop.js";
import { Meter } from "../provider/meter.js";

export interface RunResult {
  type: "result";
  status: Status;
  exit_code: number;
  answer: string | null;
  error: { kind: ErrorKind; message: string; hint: string; retry_at: string | null } | null;
  model: string | null;
  rounds: number;
  usage: Usage;
  duration_ms: number;
}

/** What is known about a turn so far, kept apart from it so that any ending can be reported. */
export class Tally {
  readonly started = Date.now();
  readonly meter: Meter;
  model?: { name: string };
  rounds = 0;

  constructor(maxCost?: number) {
    this.meter = new Meter(maxCost);
  }

  result({ answer, error }: Outcome): RunResult {
    const exitCode = error?.exitCode ?? 0;
    return {
      type: "result",
      status: statusOf(exitCode),
      exit_code: exitCode,
      // The first line keeps its indentation: the answer may be code.
      answer: answer?.replace(/^\s*\n/, "").trimEnd() || null,
      error: error
        ? {
            kind: error.kind,
            message: error.message,
            hint: error.explanation.hint,
            retry_at: error.retryAt?.toISOString() ?? null,
          }
        : null,
      model: this.model?.name ?? null,
      rounds: this.rounds,
      usage: this.meter.total,
      duration_ms: Date.now() - this.started,
    };
  }
}
