import { basename, dirname } from "node:path";
import type { Gate } from "../agent/gate.js";
import { unfinished } from "../core/endings.js";
import type { FinishedCall } from "../core/tools.js";

/** Input that was too long to send, and went to the file at `path`. */
export interface SetAsideInput {
  path: string;
  /** The file that it came from, which the model may read instead. Absent for stdin. */
  name?: string;
}

/** Stops a model from answering about a long input of which it has seen only the ends. */
export const unreadInputGate = (inputs: readonly SetAsideInput[], calls: readonly FinishedCall[]): Gate => ({
  retries: 1,
  review({ text }) {
    const wasNamed = (words: string): boolean =>
      calls.some(({ args, failed }) => !failed && JSON.stringify(args).includes(JSON.stringify(words).slice(1, -1)));
    const unread = inputs.find(({ path, name }) => !wasNamed(dirname(path)) && !(name && wasNamed(basename(name))));
    if (!unread) return undefined;
    return {
      feedback: `You have seen only the start and the end of the input. Search or read ${unread.path}, then answer again.`,
      error: unfinished(
        "input_unread",
        `${unread.name ?? "stdin"} was too long to send, and the model answered without opening it: ${text.trim()}`,
        "Send less, or pass a stronger model or one with a larger window with -m.",
      ),
    };
  },
});
