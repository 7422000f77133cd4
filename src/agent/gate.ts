import type { RunError } from "../core/endings.js";
import type { Answer } from "./answer.js";

export interface Objection {
  /** What the model is told. With none, another try would be of no use, and the run ends at once. */
  feedback?: string;
  /** How the run ends if the model has no try left. */
  error: RunError;
}

/** Stands between an answer and the end of the run: it accepts the answer or sends it back. */
export interface Gate {
  /** How many more times it may send an answer back. */
  retries: number;
  review(answer: Answer, signal: AbortSignal): Promise<Objection | undefined> | Objection | undefined;
}

/** The first gate's objection, and whether it ends the run. */
export async function passGates(
  gates: readonly Gate[],
  answer: Answer,
  signal: AbortSignal,
): Promise<(Objection & { final: boolean }) | undefined> {
  for (const gate of gates) {
    const objection = await gate.review(answer, signal);
    if (objection) return { ...objection, final: objection.feedback === undefined || gate.retries-- === 0 };
  }
  return undefined;
}
