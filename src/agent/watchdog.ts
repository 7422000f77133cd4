import { type RunError, unfinished } from "../core/endings.js";
import type { Reply } from "../core/model.js";
import { oneLine } from "../core/text.js";
import type { ToolResult } from "../core/tools.js";
import type { PlannedCall } from "./calls.js";

const BAD_ROUNDS = 3;
const SAME_ROUNDS = { nudge: 3, stop: 6 };
const FRUITLESS_ROUNDS = { nudge: 6, stop: 10 };

export const cutOff = (what: string): RunError =>
  unfinished("max_tokens", `The output token limit cut off ${what}.`, "Raise --max-tokens, or ask for less at once.");

const stuck = (reason: string): RunError =>
  unfinished("stuck", reason, "Reword the task, or pass a stronger model with -m.");

/** Notices a model that is getting nowhere. */
export class Watchdog {
  private badRounds = 0;
  private sameRounds = 0;
  private fruitlessRounds = 0;
  private lastRound = "";
  private changes = 0;
  /** Each call so far, with its result. */
  private readonly seen = new Set<string>();

  constructor(private readonly countChanges: () => number) {}

  /** After a round of calls: returns advice for the model if it needs any, and throws if the run is hopeless. */
  review(reply: Reply, planned: PlannedCall[], results: ToolResult[]): string | undefined {
    this.badRounds = planned.some((item) => "tool" in item) ? 0 : this.badRounds + 1;
    if (this.badRounds >= BAD_ROUNDS) {
      if (reply.cut) throw cutOff("the model's tool calls, round after round");
      const fault = oneLine(reply.rejection ?? results.at(-1)?.content ?? "", 300);
      const reason = `The model made no valid tool call in ${BAD_ROUNDS} rounds. The last fault: ${fault}`;
      throw unfinished("bad_tool_call", reason, "Pass a model that is better at calling tools with -m.");
    }
    this.count(planned, results);
    if (this.sameRounds >= SAME_ROUNDS.stop) {
      throw stuck(`The model made the same call, with the same result, ${SAME_ROUNDS.stop} times running.`);
    }
    if (this.fruitlessRounds >= FRUITLESS_ROUNDS.stop) {
      throw stuck(
        `For ${FRUITLESS_ROUNDS.stop} rounds every call failed or repeated an earlier one, and no file changed.`,
      );
    }
    if (reply.rejection) return `Your tool call was rejected: ${reply.rejection}\nMake the call again.`;
    if (this.sameRounds === SAME_ROUNDS.nudge) {
      return `You have repeated the same call ${SAME_ROUNDS.nudge} times with the same result. Try something else, or answer.`;
    }
    if (this.fruitlessRounds !== FRUITLESS_ROUNDS.nudge) return undefined;
    return `For ${FRUITLESS_ROUNDS.nudge} rounds your calls have failed or told you nothing new. Take another approach, or answer.`;
  }

  private count(planned: PlannedCall[], results: ToolResult[]): void {
    const calls = planned.map(({ call }, index) => {
      // A truncation notice names a new file each time.
      const result = results[index]?.content.replace(/^\[truncated: .*$/m, "");
      return JSON.stringify([call.name, Object.entries(call.args).sort(), result, results[index]?.images]);
    });
    const filesChanged = this.countChanges() > this.changes;
    const learnt = calls.some((call, index) => !results[index]?.failed && !this.seen.has(call));
    this.changes = this.countChanges();
    this.fruitlessRounds = filesChanged || learnt ? 0 : this.fruitlessRounds + 1;
    this.sameRounds = calls.join() === this.lastRound && !filesChanged ? this.sameRounds + 1 : 1;
    this.lastRound = calls.join();
    for (const call of calls) this.seen.add(call);
  }
}
