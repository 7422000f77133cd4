import { type RunError, unfinished } from "../core/endings.js";
import type { Reply } from "../core/model.js";
import { oneLine } from "../core/text.js";
import type { PlannedCall } from "./calls.js";

const BAD_ROUNDS = 3;
const NUDGE_AT = 3;
const STUCK_AT = 6;

export const cutOff = (what: string): RunError =>
  unfinished("max_tokens", `The output token limit cut off ${what}.`, "Raise --max-tokens, or ask for less at once.");

/** Notices a model that is getting nowhere. */
export class Watchdog {
  private badRounds = 0;
  private repeats = 0;
  private last = "";

  /** After a round of calls: returns a note for the model if it needs one, and throws if the run should stop. */
  review(reply: Reply, planned: PlannedCall[], results: string[]): string | undefined {
    this.badRounds = planned.some((item) => "tool" in item) ? 0 : this.badRounds + 1;
    if (this.badRounds >= BAD_ROUNDS) {
      if (reply.cut) throw cutOff("the model's tool calls, round after round");
      const fault = oneLine(reply.rejection ?? results.at(-1) ?? "", 300);
      const reason = `The model made no valid tool call in ${BAD_ROUNDS} rounds. The last fault: ${fault}`;
      throw unfinished("bad_tool_call", reason, "Pass a model that is better at calling tools with -m.");
    }
    if (reply.rejection) return `Your tool call was rejected: ${reply.rejection}\nCall it again, matching its schema.`;

    // Truncation notices are left out of the comparison, because each names a different file.
    const outcome = results.map((result) => result.replace(/^\[truncated: .*$/m, ""));
    const round = JSON.stringify([planned.map(({ call }) => [call.name, Object.entries(call.args).sort()]), outcome]);
    this.repeats = round === this.last ? this.repeats + 1 : 1;
    this.last = round;
    if (this.repeats >= STUCK_AT) {
      const reason = `The model made the same call, with the same result, ${STUCK_AT} times running.`;
      throw unfinished("stuck", reason, "Reword the task, or pass a stronger model with -m.");
    }
    if (this.repeats !== NUDGE_AT) return undefined;
    return `You have repeated the same call ${NUDGE_AT} times with the same result. Try something else, or answer.`;
  }
}
