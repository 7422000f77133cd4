import type { RunEvent } from "../core/events.js";
import type { RunResult } from "../run/result.js";
import { fold, formatCall, formatError, formatReverted, formatUsage } from "./format.js";
import { stderr } from "./output.js";
import { Spinner } from "./spinner.js";
import { dim, isLive, plain, yellow } from "./style.js";

/** A log keeps its lines whole, for grep. */
const width = (): number => (stderr.isTerminal ? stderr.columns : Infinity);

/** Tells on stderr what a run is doing. */
export class Activity {
  readonly spinner = new Spinner();
  /** On a terminal, text runs through the spinner's line until it proves not to be the answer. */
  private held = "";
  private midLine = false;

  constructor(private readonly shows: { quiet?: boolean; debug?: boolean }) {}

  readonly onEvent = (event: RunEvent): void => {
    if (event.type === "warning") this.line(yellow(fold(plain(`⚠ ${event.message}`), width())));
    else if (event.type === "reverted") this.line(plain(formatReverted(event)));
    else if (event.type === "debug" && this.shows.debug) this.line(dim(plain(`debug: ${event.message}`)));
    else if (!this.shows.quiet) this.show(event);
  };

  /** Clears the way for the answer, or for a question. */
  pause(): void {
    this.spinner.stop();
    if (this.midLine) stderr.write("\n");
    this.midLine = false;
  }

  finish({ error, usage }: RunResult, resumeCommand?: string): void {
    if (error) this.line(formatError(error, width()));
    if (resumeCommand) this.line(plain(`To resume: ${resumeCommand}`));
    if (usage.requests > 0 && !this.shows.quiet) this.line(dim(formatUsage(usage)));
  }

  private show(event: RunEvent): void {
    switch (event.type) {
      case "text":
        return this.text(event.text);
      case "waiting": {
        const before = this.held.length;
        return this.spinner.start(event.on, () => (this.held.length > before ? this.held : ""));
      }
      case "round":
        this.held = "";
        return;
      case "tool_call":
        this.step(
          `round ${event.round} · ${formatCall(event.name, event.args, width() - `› round ${event.round} · `.length)}`,
        );
        return this.spinner.start(event.name);
      case "retry":
        this.held = "";
        this.step(`round ${event.round} · ${event.reason}`);
        return this.spinner.start("waiting to retry");
      case "verification":
        return this.step(
          `check · ${event.command} · ${event.passed ? "passed" : `failed (exit ${event.exit_code})`}`,
          true,
        );
      case "sent_back":
        return this.step(`sent back · ${event.kind}`);
      case "compaction":
        return this.step(`compacted the context from ${event.tokens_before} to ${event.tokens_after} tokens`);
      case "info":
        return this.step(event.message);
    }
  }

  private text(text: string): void {
    if (isLive()) {
      this.held += text;
      return;
    }
    const shown = plain(text);
    stderr.write(shown);
    if (shown) this.midLine = !shown.endsWith("\n");
  }

  private step(text: string, heldIsAnswer = false): void {
    if (this.held.trim() && !heldIsAnswer) this.line(dim(plain(this.held.trim())));
    this.held = "";
    this.line(dim(fold(plain(`› ${text}`), width())));
  }

  line(text: string): void {
    this.spinner.erase();
    stderr.write(`${this.midLine ? "\n" : ""}${text}\n`);
    this.midLine = false;
  }
}
