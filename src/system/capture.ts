import { appendFileSync } from "node:fs";
import { type Excerpt, FailureLines } from "./failure-lines.js";
import { CHUNK_BYTES } from "./pipes.js";
import { onScreen } from "./screen.js";
import type { Temp } from "./temp.js";

const MAX_FILE_BYTES = 64 * 1024 ** 2;

export interface SavedOutput {
  path: string;
  /** False when the file holds only the start. */
  whole: boolean;
}

export interface Captured {
  /** All the text, or its start when there is a `tail`. */
  text: string;
  tail?: string;
  failures: Excerpt[];
  bytes: number;
  save(): SavedOutput;
}

/**
 * A command's output as a terminal would show it, in constant memory: its start, its end and its failures are held,
 * and the whole goes to a file when needed.
 */
export class Capture {
  private readonly keep: number;
  private readonly buffer: Buffer;
  private used = 0;
  private bytes = 0;
  private path?: string;
  private savedBytes = 0;
  private readonly failures = new FailureLines();
  /** The unfinished line, which may yet be redrawn. Latin-1 holds any bytes, and is the fastest to convert. */
  private pending = "";
  private midLine = false;
  private followed = false;

  /** `shown` is the most that a reader will want to see. */
  constructor(
    private readonly temp: Temp,
    shown: number,
  ) {
    this.keep = Math.min(shown * 2, MAX_FILE_BYTES) + CHUNK_BYTES;
    this.buffer = Buffer.allocUnsafeSlow(this.keep * 3);
  }

  write(chunk: Buffer): void {
    const text = this.pending + chunk.toString("latin1");
    const end = text.includes("\n") ? text.lastIndexOf("\n") + 1 : 0;
    this.take(text.slice(0, end), true);
    this.pending = text.slice(end);
    if (this.pending.length >= CHUNK_BYTES && this.pending.includes("\r")) {
      const lastReturn = this.pending.lastIndexOf("\r");
      this.pending = onScreen(this.pending.slice(0, lastReturn)) + this.pending.slice(lastReturn);
    }
    if (this.pending.length >= CHUNK_BYTES || this.followed) this.flush(false);
  }

  /** The path of a log that gets all output at once, without waiting for the end of a line. */
  follow(): string {
    this.followed = true;
    this.flush(false);
    return this.save().path;
  }

  /** From now on the output also goes to a file. */
  save(): SavedOutput {
    if (this.path === undefined) {
      this.path = this.temp.path("output");
      this.append(this.buffer.subarray(0, this.used));
    }
    return { path: this.path, whole: this.savedBytes === this.bytes };
  }

  read(): Captured {
    this.flush(true);
    const text = (start: number, end: number): string => this.buffer.toString("utf8", start, end);
    const parts =
      this.used === this.bytes
        ? { text: text(0, this.used) }
        : { text: text(0, this.keep), tail: text(this.keep, this.used) };
    return { ...parts, failures: this.failures.excerpts, bytes: this.bytes, save: () => this.save() };
  }

  private flush(endsLine: boolean): void {
    this.take(this.pending, endsLine);
    this.pending = "";
  }

  private take(raw: string, endsLine: boolean): void {
    if (raw === "") return;
    const text = onScreen(raw);
    if (endsLine) this.failures.scan(this.midLine ? text.replace(/^[^\n]*/, "") : text);
    this.midLine = !endsLine;
    for (let at = 0; at < text.length; at += CHUNK_BYTES) this.store(text.slice(at, at + CHUNK_BYTES));
  }

  private store(part: string): void {
    if (this.used + part.length > this.buffer.length) {
      this.save();
      this.buffer.copyWithin(this.keep, this.used - this.keep, this.used);
      this.used = this.keep * 2;
    }
    this.used += this.buffer.write(part, this.used, "latin1");
    if (this.savedBytes === this.bytes) this.append(this.buffer.subarray(this.used - part.length, this.used));
    this.bytes += part.length;
  }

  private append(chunk: Buffer): void {
    if (this.path === undefined || this.savedBytes === MAX_FILE_BYTES) return;
    const part = chunk.subarray(0, MAX_FILE_BYTES - this.savedBytes);
    try {
      appendFileSync(this.path, part, { mode: 0o600 });
      this.savedBytes += part.length;
    } catch {
      // A full disk ends the file early, which `whole` reports; the start and end are still in memory.
    }
  }
}
