import type { Gate } from "../agent/gate.js";
import { RunError } from "../core/endings.js";
import { someOf } from "../core/text.js";

/** Sends an answer back while the model's commands have left protected files changed. */
export const protectGate = (changedFiles: () => Promise<string[]>): Gate => ({
  retries: 1,
  async review() {
    const files = await changedFiles();
    if (files.length === 0) return undefined;
    return {
      feedback: `These files are protected, and must end as they began: ${someOf(files)}. Put them back with a command, remove any that you added, and do the task without them.`,
      error: new RunError("protected_changed", {
        attempt: "Could not keep the model away from protected files.",
        reason: `It changed ${someOf(files)}.`,
        hint: "Narrow --protect if the task needs them, or pass a stronger model with -m.",
      }),
    };
  },
});
