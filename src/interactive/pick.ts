import { isCancel, select } from "@clack/prompts";
import { oneLine } from "../core/text.js";
import { stderr } from "../terminal/output.js";
import { plain } from "../terminal/style.js";
import type { Keyboard } from "./keyboard.js";

export interface Choice {
  value: string;
  label: string;
}

/** An arrow-key picker. Esc gives undefined. */
export async function pick(
  keyboard: Keyboard,
  message: string,
  choices: Choice[],
  initialValue: string | undefined,
  signal: AbortSignal,
): Promise<string | undefined> {
  const options = choices.map(({ value, label }) => ({ value, label: oneLine(plain(label), stderr.columns - 6) }));
  const picked = await keyboard.lendAsStream(
    (input) =>
      select({ message, options, initialValue, maxItems: 12, input, output: process.stderr, signal, withGuide: false }),
    signal,
  );
  if (!isCancel(picked)) return picked;
  stderr.write("Cancelled.\n");
  return undefined;
}
