import type { Gate } from "../agent/gate.js";
import { unfinished } from "../core/endings.js";

/** It opens with the ban, because a weak model takes a plain offer whatever the task. */
export const NO_CHANGE_INSTRUCTION =
  'Never reply "NO_CHANGE: <answer>" to a task that needs work; that is how you end one that needed no edit.';

/** Stops a model that could edit from finishing with nothing changed, unless it says that nothing had to be. */
export const noChangeGate = (didSomething: () => boolean): Gate => ({
  retries: 1,
  review({ marker, text }) {
    if (marker === "NO_CHANGE" || didSomething()) return undefined;
    return {
      feedback: `No file has changed. If the task asks for a change, make it now by calling the tools: nobody will do it for you.\n${NO_CHANGE_INSTRUCTION}`,
      error: unfinished(
        "no_change",
        `The model changed no file, and said: ${text.trim()}`,
        "For a question, use --plan or the default tools. Otherwise pass a stronger model with -m.",
      ),
    };
  },
});
