import type { Gate } from "../agent/gate.js";
import { unfinished } from "../core/endings.js";

const CANNOT = /\bI(?: can['’]?t| cannot|(?:['’]m| am) (?:unable|not able) to| (?:do not|don['’]t) have)/;
const REACH =
  /(?: \w+){0,3} (?:read|access|open|view|look|browse|list|search|inspect|run|execute|see(?= (?:the|your) (?:file|content)))\b/;
const THING = /\b(?:file|folder|director|command|content)/;

/** Judged by the start of an answer alone. */
const CLAIMS_NO_ACCESS = new RegExp(`^.{0,60}${CANNOT.source}${REACH.source}.{0,60}${THING.source}`);

/** Reminds a model of its tools when it has tried none and says that it has no access. */
export function unusedToolsGate(hasCalled: () => boolean): Gate {
  // Such words prove nothing, since they may be a translation or a quotation. So the next answer passes.
  let hasReminded = false;
  return {
    retries: 1,
    review({ text }) {
      if (hasReminded || hasCalled() || !CLAIMS_NO_ACCESS.test(text)) return undefined;
      hasReminded = true;
      return {
        feedback: "You do have access, through your tools. Call one now, or repeat your answer if it needs none.",
        error: unfinished("gave_up", `The model tried no tool, and said: ${text.trim()}`, "Raise --max-rounds."),
      };
    },
  };
}
