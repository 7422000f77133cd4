import { PassThrough } from "node:stream";
import { abortable } from "../core/abort.js";
import { stderr } from "../terminal/output.js";

const PASTE_START = "\x1b[200~";
const PASTE_END = "\x1b[201~";

export const [CTRL_C, CTRL_D, CTRL_Z] = ["\x03", "\x04", "\x1a"];

export interface Keys {
  text: string;
  pasted: boolean;
}

type Reader = (keys: Keys) => void;

/**
 * Holds the terminal in raw mode for a whole conversation, and hands keys to whoever is reading. Ctrl+C is then a
 * key and not a signal, which would also hit MCP servers.
 */
export class Keyboard {
  /** What was typed while nobody read, for the next prompt. */
  readonly ahead: Keys[] = [];
  private reader: Reader = (keys) => this.ahead.push(keys);
  private paste?: string;

  constructor(onHangUp: () => void) {
    process.stdin.setEncoding("utf8").on("data", (text: string) => this.receive(text));
    process.stdin.on("end", onHangUp).on("error", onHangUp);
    this.setRaw(true);
  }

  close(): void {
    this.setRaw(false);
    process.stdin.pause();
  }

  /** Ctrl+Z. Returns once the shell has brought the process back. */
  suspend(): void {
    this.setRaw(false);
    process.kill(0, "SIGTSTP");
    this.setRaw(true);
  }

  /** Sends keys to `reader` until `work` is over. */
  async lend<T>(reader: Reader, work: () => Promise<T>): Promise<T> {
    const previous = this.reader;
    this.reader = reader;
    try {
      return await work();
    } finally {
      this.reader = previous;
    }
  }

  /** Gives a library a stream of keys in place of stdin, whose mode it would change. */
  lendAsStream<T>(work: (input: PassThrough) => Promise<T>, signal: AbortSignal): Promise<T> {
    const input = new PassThrough();
    // Ctrl+D would close the library's readline and leave it waiting for ever.
    return this.lend(
      ({ text }) => input.write(text.replaceAll(CTRL_D, CTRL_C)),
      () => abortable(work(input), signal),
    );
  }

  private setRaw(on: boolean): void {
    // Brackets around pastes; and on the way out, a cursor that a picker may have hidden.
    stderr.write(on ? "\x1b[?2004h" : "\x1b[?2004l\x1b[?25h");
    if (!process.stdin.destroyed) process.stdin.setRawMode(on);
  }

  private receive(text: string): void {
    if (this.paste === undefined) {
      const start = text.indexOf(PASTE_START);
      if (start < 0) return this.typed(text);
      this.typed(text.slice(0, start));
      [this.paste, text] = ["", text.slice(start + PASTE_START.length)];
    }
    // The closing bracket may be split between two reads.
    const from = Math.max(0, this.paste.length - PASTE_END.length);
    this.paste += text;
    const end = this.paste.indexOf(PASTE_END, from);
    if (end < 0) return;
    const all = this.paste;
    this.paste = undefined;
    this.reader({ text: all.slice(0, end), pasted: true });
    this.receive(all.slice(end + PASTE_END.length));
  }

  private typed(text: string): void {
    // Several lines in one read are a paste in a terminal that does not bracket them.
    const [, body = text, enter] = /^([^]*?)(\r\n?|\n)$/.exec(text) ?? [];
    if (body) this.reader({ text: body, pasted: /[\r\n]/.test(body) });
    if (enter) this.reader({ text: "\r", pasted: false });
  }
}
