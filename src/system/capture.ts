import { appendFileSync } from "node:fs";
import { CHUNK_BYTES } from "./pipes.js";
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
  bytes: number;
  save(): SavedOutput;
}

/** A command's output in constant memory: its start and end are held, and the whole goes to a file when needed. */
export class Capture {
  private readonly keep: number;
  private readonly buffer: Buffer;
  private used = 0;
  private bytes = 0;
  private path?: string;
  private savedBytes = 0;

  /** `shown` is the most that a reader will want to see. */
  constructor(
    private readonly temp: Temp,
    shown: number,
  ) {
    this.keep = Math.min(shown * 2, MAX_FILE_BYTES) + CHUNK_BYTES;
    this.buffer = Buffer.allocUnsafeSlow(this.keep * 3);
  }

  write(chunk: Buffer): void {
    if (this.used + chunk.length > this.buffer.length) {
      this.save();
      this.buffer.copyWithin(this.keep, this.used - this.keep, this.used);
      this.used = this.keep * 2;
    }
    this.used += chunk.copy(this.buffer, this.used);
    if (this.savedBytes === this.bytes) this.append(chunk);
    this.bytes += chunk.length;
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
    const text = (start: number, end: number): string => this.buffer.toString("utf8", start, end);
    const parts =
      this.used === this.bytes
        ? { text: text(0, this.used) }
        : { text: text(0, this.keep), tail: text(this.keep, this.used) };
    return { ...parts, bytes: this.bytes, save: () => this.save() };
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
