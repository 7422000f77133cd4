import { closeSync, constants, createReadStream, fstatSync, openSync } from "node:fs";
import { Socket } from "node:net";
import { resolve } from "node:path";
import { addAbortSignal, type Readable } from "node:stream";
import { codeOf, RunError, usageError } from "../core/endings.js";
import type { Attachment } from "../core/messages.js";

export interface TextInput {
  /** The file that it came from; absent for stdin. */
  name?: string;
  text: string;
}

/** What goes with the prompt. */
export type Input = TextInput | Attachment;

export const MAX_INPUT_BYTES = 256 * 1024 ** 2;

/** By their first bytes, read as Latin-1: a file's name may lie, and a pipe has none. */
const MEDIA = {
  "image/png": /^\x89PNG/,
  "image/jpeg": /^\xff\xd8\xff/,
  "image/gif": /^GIF8[79]a/,
  "image/webp": /^RIFF[^]{4}WEBP/,
  "application/pdf": /^%PDF-\d/,
};

export const tooLarge = (name: string): Error =>
  usageError(`${name} is over 256 MB.`, "Send the part that matters, or name the file in the prompt.");

export const sizeOf = (input: Input): number =>
  "text" in input ? Buffer.byteLength(input.text) : Buffer.byteLength(input.data, "base64");

/**
 * Reads to the end, and refuses at the first sign of a binary or of too much. Images and PDFs are taken only when
 * they were `attached` with -f. With no `name`, this is stdin.
 */
export async function readInput(chunks: AsyncIterable<Buffer>, attached: boolean, name?: string): Promise<Input> {
  const shown = name ?? "stdin";
  const parts: Buffer[] = [];
  const mediaType = (): string | undefined => {
    const start = Buffer.concat(parts, 12).toString("latin1");
    return Object.entries(MEDIA).find(([, magic]) => magic.test(start))?.[0];
  };
  const binary = usageError(
    `${shown} is binary or UTF-16, not UTF-8 text.`,
    "Convert it to UTF-8; -f takes images and PDFs too.",
  );
  let bytes = 0;
  for await (const chunk of chunks) {
    parts.push(chunk);
    bytes += chunk.length;
    if (bytes > MAX_INPUT_BYTES) throw tooLarge(shown);
    if (chunk.includes(0) && !(attached && mediaType())) throw binary;
  }
  const type = mediaType();
  if (type && !attached) throw binary;
  const whole = Buffer.concat(parts.splice(0));
  return type ? { name: shown, type, data: whole.toString("base64") } : { name, text: new TextDecoder().decode(whole) };
}

export async function readAttachment(name: string, workspace: string, signal: AbortSignal): Promise<Input> {
  try {
    return await readInput(addAbortSignal(signal, openStream(resolve(workspace, name), name)), true, name);
  } catch (error) {
    if (error instanceof RunError) throw error;
    const fault =
      { ENOENT: "does not exist", EISDIR: "is a folder" }[codeOf(error)] ?? `cannot be read (${codeOf(error)})`;
    throw usageError(`${name} ${fault}.`, "Check the path.");
  }
}

/** The text of a file that a flag names. */
export async function readNamedText(name: string, workspace: string, signal: AbortSignal): Promise<string> {
  const input = await readAttachment(name, workspace, signal);
  if ("text" in input) return input.text;
  throw usageError(`${name} is not text.`, "Check the path.");
}

/** A FIFO, such as `<(git diff)`, is read without blocking, or no timeout could end the wait. */
function openStream(path: string, name: string): Readable {
  const fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  const stats = fstatSync(fd);
  if (stats.isFIFO()) return new Socket({ fd, writable: false });
  if (stats.size <= MAX_INPUT_BYTES) return createReadStream("", { fd, highWaterMark: 1024 ** 2 });
  closeSync(fd);
  throw tooLarge(name);
}
