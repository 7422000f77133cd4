import type { Gate } from "../agent/gate.js";
import type { Secrets } from "../config/secrets.js";
import { unfinished } from "../core/endings.js";

/** A script would take a mask for the real text, and might write it over the secret. */
export const maskedAnswerGate = (secrets: Secrets): Gate => ({
  retries: 1,
  review({ text }) {
    const mask = secrets.findMask(text);
    if (mask === undefined) return undefined;
    const reason = `The answer holds ${mask}, a mask, where the real text has a secret.`;
    return {
      feedback: `${reason} If you only mention it, answer again and name it in words. If the answer needs the value itself, neither drop it nor make one up: repeat the answer.`,
      error: unfinished("masked_answer", reason, "Take the secret out of the input, or have the file edited in place."),
    };
  },
});
