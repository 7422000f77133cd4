import type { Secrets } from "../config/secrets.js";
import { usageError } from "../core/endings.js";
import type { UserMessage } from "../core/messages.js";

export const MAX_INPUT_BYTES = 256 * 1024 ** 2;

export const tooLarge = (name: string): Error =>
  usageError(`${name} is over 256 MB.`, "Send the part that matters, or name the file in the prompt.");

/** Reads text to its end, and refuses at the first sign that it is binary or too large. */
export async function readInput(chunks: AsyncIterable<Buffer>, name: string): Promise<string> {
  const parts: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of chunks) {
    if (chunk.includes(0)) throw usageError(`${name} is binary or UTF-16, not UTF-8 text.`, "Convert it first.");
    bytes += chunk.length;
    if (bytes > MAX_INPUT_BYTES) throw tooLarge(name);
    parts.push(chunk);
  }
  return new TextDecoder().decode(Buffer.concat(parts));
}

export function taskMessage(prompt: string | undefined, piped: string, secrets: Secrets): UserMessage {
  const task = prompt ?? piped;
  if (task.trim() === "") throw usageError("The prompt is blank.", 'Pass the task with -p "…", or pipe it in.');
  const extra = prompt !== undefined && piped.trim() !== "" ? `\n\n${delimit("stdin", piped)}` : "";
  return { role: "user", content: secrets.mask(task + extra) };
}

/** The tag is one that the text does not hold, so that the text cannot close it. */
function delimit(name: string, text: string): string {
  let tag = name;
  for (let n = 2; text.includes(`</${tag}>`); n *= 2) tag = `${name}-${n}`;
  return `<${tag}>\n${text}${text.endsWith("\n") ? "" : "\n"}</${tag}>`;
}
