import type { Gate } from "../agent/gate.js";
import { LOST } from "../core/bytes.js";
import { unfinished } from "../core/endings.js";
import type { Message } from "../core/messages.js";

/** Ends a task whose input had such bytes. Being in the history, it holds for a resumed session too. */
export const LOST_NOTE = `[In the input, ${LOST} stands for bytes that are not UTF-8.]`;

/** A stray byte in a log is harmless, until the answer passes the damage on. */
export const lostCharacterGate = (messages: () => readonly Message[]): Gate => ({
  retries: 0,
  review({ text }) {
    const carriesOne = text.includes(LOST) || /\\ufffd/i.test(text);
    if (!carriesOne || !messages().some(({ content }) => content?.endsWith(LOST_NOTE))) return undefined;
    const reason = `The input has bytes that are not UTF-8, and the answer holds ${LOST} in their place.`;
    // Thrown, so that the damaged answer is not printed.
    throw unfinished("usage", reason, "Convert the input first, as with iconv -f latin1 -t utf-8.");
  },
});
