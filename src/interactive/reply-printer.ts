import stringWidth from "fast-string-width";
import { Lexer } from "marked";
import { stdout } from "../terminal/output.js";
import { plain } from "../terminal/style.js";
import { renderBlocks } from "./markdown.js";

const REDRAW_MS = 40;

/**
 * Prints a reply as Markdown while it streams. A finished block goes to the scrollback once; the unfinished one is
 * redrawn below it, and only as much of it as is on the screen, since nothing above that can be erased.
 */
export class ReplyPrinter {
  private pending = "";
  /** The widths of the live lines. */
  private drawn: number[] = [];
  private started = false;
  private timer?: NodeJS.Timeout;

  write(text: string): void {
    this.pending += text;
    // Each redraw reads the whole unfinished block, so a huge one is redrawn less often.
    this.timer ??= setTimeout(() => this.draw(false), REDRAW_MS + this.pending.length / 100);
  }

  end(): void {
    if (this.pending) this.draw(true);
    this.started = false;
  }

  private draw(final: boolean): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    // Only whole lines can show that a block has ended.
    const whole = final ? this.pending.length : this.pending.lastIndexOf("\n") + 1;
    const tokens = Lexer.lex(plain(this.pending.slice(0, whole)));
    const unfinished = final ? [] : tokens.splice(tokens.findLastIndex(({ type }) => type !== "space"));
    this.pending = unfinished.map(({ raw }) => raw).join("") + this.pending.slice(whole);
    const open = Lexer.lex(plain(this.pending));

    const spaced = (lines: string[]): string[] => (this.started && lines.length > 0 ? ["", ...lines] : lines);
    const done = spaced(renderBlocks(tokens, stdout.columns));
    this.started ||= done.length > 0;
    const live = spaced(renderBlocks(open, stdout.columns)).slice(-Math.max(1, stdout.rows - 2));
    const text = (lines: string[]): string => lines.map((line) => `${line}\n`).join("");
    // A window that has been narrowed since has folded them. The spinner, on the row below, goes too.
    const rows = this.drawn.reduce((sum, width) => sum + Math.max(1, Math.ceil(width / stdout.columns)), 0);
    const erase = `${rows > 0 ? `\x1b[${rows}A` : ""}\r\x1b[J`;
    // With wrapping off, each live line is one row, whatever its width.
    stdout.write(`${erase}${text(done)}\x1b[?7l${text(live)}\x1b[?7h`);
    this.drawn = live.map((line) => Math.min(stringWidth(line), stdout.columns));
  }
}
