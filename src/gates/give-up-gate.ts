import type { Gate } from "../agent/gate.js";
import { unfinished } from "../core/endings.js";

/** Ends the run when the model says that it cannot do the task. */
export const giveUpGate: Gate = {
  retries: 0,
  review({ marker, text }) {
    if (marker !== "GIVE_UP") return undefined;
    const reason = `The model gave up: ${text.trim() || "it gave no reason."}`;
    return { error: unfinished("gave_up", reason, "Give it what it lacks, or pass a stronger model with -m.") };
  },
};
