import { usageError } from "../core/endings.js";

/** Text that goes with the prompt. */
export interface Input {
  /** The file that it came from; absent for stdin. */
  name?: string;
  text: string;
}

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
