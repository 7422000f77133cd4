import { fstatSync, writeFileSync } from "node:fs";
import { codeOf } from "../core/endings.js";

/** stdout or stderr. A reader that has gone away is no error; any other failure is kept for the exit code. */
class Channel {
  failure?: unknown;
  /** A write has failed, for whatever reason. */
  isClosed = false;
  private opened?: NodeJS.WriteStream | null;
  private written: Promise<void> = Promise.resolve();

  constructor(private readonly fd: 1 | 2) {}

  /** Null for a regular file, where Node's stream would not notice a short write on a full disk. */
  get stream(): NodeJS.WriteStream | null {
    if (this.opened !== undefined) return this.opened;
    this.opened = fstatSync(this.fd).isFile() ? null : this.fd === 1 ? process.stdout : process.stderr;
    return this.opened?.on("error", (error) => this.fail(error)) ?? null;
  }

  get isTerminal(): boolean {
    return this.stream?.isTTY === true;
  }

  get columns(): number {
    return this.stream?.columns || 80;
  }

  get rows(): number {
    return this.stream?.rows || 24;
  }

  write(text: string | Buffer): void {
    const { stream } = this;
    try {
      if (!stream) return writeFileSync(this.fd, text);
      this.written = new Promise((resolve) => stream.write(text, (error) => resolve(this.fail(error))));
    } catch (error) {
      this.fail(error);
    }
  }

  /** Resolves once a slow reader has taken everything. */
  flush(): Promise<void> {
    return this.written;
  }

  private fail(error: unknown): void {
    this.isClosed ||= Boolean(error);
    if (error && !/^(EPIPE|ECONNRESET|ERR_STREAM_DESTROYED)$/.test(codeOf(error))) this.failure ??= error;
  }
}

export const stdout = new Channel(1);
export const stderr = new Channel(2);
