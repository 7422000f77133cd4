import { closeSync, constants, existsSync, openSync, readSync } from "node:fs";
import { Socket } from "node:net";
import { unfinished } from "../core/endings.js";
import type { Processes } from "./processes.js";
import type { Temp } from "./temp.js";

export const CHUNK_BYTES = 64 * 1024;
/** More than a pipe can hold, and little enough that a child which never stops printing cannot keep us. */
const DRAIN_CHUNKS = 32;

export interface Pipe {
  /** The end to hand to a child. */
  fd: number;
  /** Takes in all that was written so far. A child that still holds the pipe goes on being read. */
  drain(): void;
}

/**
 * Real pipes for commands' output. Node's own "pipes" are sockets, on which `echo > /dev/stderr` fails, and
 * which cannot tell "all read so far" from "still open".
 */
export class Pipes {
  private readonly idle: string[] = [];
  private readonly readers = new Set<Socket>();
  private readonly buffer = Buffer.allocUnsafeSlow(CHUNK_BYTES);

  constructor(
    private readonly processes: Processes,
    private readonly temp: Temp,
    private readonly path = "",
  ) {}

  /** `sink` must copy what it keeps: the buffer is used again. */
  async open(sink: (chunk: Buffer) => void): Promise<Pipe> {
    const idle = this.idle.pop();
    const path = idle && existsSync(idle) ? idle : await this.makeFifo();
    const readEnd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
    const fd = openSync(path, constants.O_WRONLY);
    const take = (length: number): true => {
      sink(this.buffer.subarray(0, length));
      return true;
    };
    const options = { fd: readEnd, writable: false, onread: { buffer: this.buffer, callback: take } };
    const reader = new Socket(options);
    reader.on("error", () => reader.destroy()).on("close", () => this.readers.delete(reader));
    this.readers.add(reader);
    const drain = (): void => {
      closeSync(fd);
      if (!this.readToEnd(readEnd, take)) return;
      reader.destroy();
      this.idle.push(path);
    };
    return { fd, drain };
  }

  close(): void {
    for (const reader of this.readers) reader.destroy();
  }

  /** Whether the last writer has gone. */
  private readToEnd(fd: number, take: (length: number) => void): boolean {
    try {
      for (let i = 0; i < DRAIN_CHUNKS; i++) {
        const length = readSync(fd, this.buffer);
        if (length === 0) return true;
        take(length);
      }
    } catch {
      // EAGAIN: the pipe is empty, and a child still holds it.
    }
    return false;
  }

  private async makeFifo(): Promise<string> {
    const path = this.temp.path("pipe");
    const env = { PATH: `/usr/bin:/bin:${this.path}` };
    const { code, failure } = await (await this.processes.start("mkfifo", [path], { env, output: "ignore" })).exited;
    if (code !== 0) {
      const reason = `mkfifo could not make a pipe in ${this.temp.dir} (${failure ?? `exit code ${code}`}).`;
      throw unfinished("config", reason, "Set TMPDIR to a local folder you can write to.");
    }
    return path;
  }
}
