/// <reference lib="es2024.arraybuffer" />
import { closeSync, constants, createReadStream, fstatSync, openSync } from "node:fs";
import { Socket } from "node:net";
import { resolve } from "node:path";
import { addAbortSignal, type Readable } from "node:stream";
import { CHARS_PER_FLAW, countOf, hasUtf16Bom, LOST, mediaTypeOf } from "../core/bytes.js";
import { codeOf, RunError, usageError } from "../core/endings.js";
import type { Attachment } from "../core/messages.js";
import { plural } from "../core/text.js";

export interface TextInput {
  /** The file that it came from; absent for stdin. */
  name?: string;
  text: string;
  /** Some bytes of it could not be decoded. */
  lossy?: boolean;
}

/** What goes with the prompt. */
export type Input = TextInput | Attachment;

export const MAX_INPUT_BYTES = 256 * 1024 ** 2;

const MAX_NULS = MAX_INPUT_BYTES / CHARS_PER_FLAW;

export const tooLarge = (name: string): Error =>
  usageError(`${name} is over 256 MB.`, "Send the part that matters, or name the file in the prompt.");

export const sizeOf = (input: Input): number =>
  "text" in input ? Buffer.byteLength(input.text) : Buffer.byteLength(input.data, "base64");

/**
 * Reads to the end, and refuses what is not text or is too much. Images and PDFs are taken only when
 * they were `attached` with -f. With no `name`, this is stdin.
 */
export async function readInput(chunks: AsyncIterable<Buffer>, attached: boolean, name?: string): Promise<Input> {
  const shown = name ?? "stdin";
  // It grows in place, so that the bytes are held once, and it can give them back at once.
  const store = new ArrayBuffer(0, { maxByteLength: MAX_INPUT_BYTES });
  const binary = usageError(
    `${shown} is binary, or UTF-16 with no BOM.`,
    "Convert it to UTF-8, as with iconv -f utf-16le -t utf-8; -f takes images and PDFs too.",
  );
  let [bytes, nuls] = [0, 0];
  for await (const chunk of chunks) {
    bytes += chunk.length;
    if (bytes > MAX_INPUT_BYTES) throw tooLarge(shown);
    store.resize(bytes);
    chunk.copy(Buffer.from(store, bytes - chunk.length));
    // No text that fits could outweigh this many, so the rest need not be read.
    if (nuls <= MAX_NULS && (nuls += countOf(chunk, "\0")) > MAX_NULS) {
      const start = Buffer.from(store);
      if (!hasUtf16Bom(start) && !mediaTypeOf(start)) throw binary;
    }
  }
  if (bytes === 0) return { name, text: "" };
  const whole = Buffer.from(store);
  const type = mediaTypeOf(whole);
  if (type && !attached) throw binary;
  if (type) return { name: shown, type, data: whole.toString("base64") };

  const text = (await import("../core/decode.js")).decode(whole);
  // One that the input spells out was not lost here.
  const lost = text.includes(LOST) ? countOf(text, LOST) - countOf(whole, LOST) : 0;
  store.resize(0);
  const allowed = text.length / CHARS_PER_FLAW - countOf(text, "\0");
  if (allowed < 0) throw binary;
  if (lost <= allowed) return { name, text, lossy: lost > 0 };
  throw usageError(
    `${shown} is not UTF-8: ${plural(lost, "character")} cannot be decoded. It may be Latin-1 or Shift-JIS.`,
    "Convert it first, as with iconv -f latin1 -t utf-8.",
  );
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
