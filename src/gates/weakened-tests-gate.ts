import type { Gate } from "../agent/gate.js";
import { RunError } from "../core/endings.js";
import { someOf } from "../core/text.js";

/** Sends an answer back while the changes test less than before, since the check would then prove less. */
export const weakenedTestsGate = (findWeakenings: () => Promise<string[]>): Gate => ({
  retries: 1,
  async review() {
    const weakenings = someOf(await findWeakenings(), "\n");
    if (weakenings === "") return undefined;
    return {
      feedback: `You are not done: your changes weaken the tests.\n${weakenings}\nPut that back, and make the code pass the tests as they were.`,
      error: new RunError("tests_weakened", {
        attempt: "Could not get the task done without weakening the tests.",
        reason: weakenings,
        hint: "If the task calls for that, pass --allow-weaker-tests.",
      }),
    };
  },
});
