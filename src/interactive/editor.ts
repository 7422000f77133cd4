import { createInterface, type Key } from "node:readline";
import { PassThrough } from "node:stream";
import stringWidth from "fast-string-width";
import { abortable } from "../core/abort.js";
import { plural } from "../core/text.js";
import { stderr } from "../terminal/output.js";
import { plain } from "../terminal/style.js";
import type { Keyboard, Keys } from "./keyboard.js";

const LONG_PASTE = 500;

export type Entry = { line: string } | { key: "Ctrl+C" | "Ctrl+D" };

export interface Question {
  prompt: () => string;
  /** Present at the main prompt, which alone has history and takes what was typed ahead. */
  main?: { commands: string[]; onCtrlB: () => void };
}

/** Reads one line at a time with Node's readline. */
export class Editor {
  private history: string[] = [];
  /** A paste of several lines stands in the line as a label, and is put back on Enter. */
  private readonly pastes = new Map<string, string>();

  constructor(private readonly keyboard: Keyboard) {}

  async read({ prompt, main }: Question, signal: AbortSignal): Promise<Entry> {
    const input = new PassThrough();
    const completer = (line: string): [string[], string] => [
      line ? (main?.commands ?? []).filter((name) => name.startsWith(line)) : [],
      line,
    ];
    const editor = createInterface({
      input,
      output: process.stderr,
      terminal: true,
      prompt: prompt(),
      completer,
      history: main && [...this.history],
      historySize: 1000,
    });
    let entry: Entry | undefined;
    const finished = new Promise<Entry>((resolve) => {
      const finish = (result: Entry): void => resolve((entry ??= result));
      editor.on("line", (line) => finish({ line: this.expand(line) }));
      editor.on("SIGINT", () => finish({ key: "Ctrl+C" })).on("close", () => finish({ key: "Ctrl+D" }));
    });
    editor.on("history", (history) => main && (this.history = history));
    editor.on("SIGTSTP", () => {
      this.keyboard.suspend();
      editor.prompt(true);
    });
    input.prependListener("keypress", (_, key: Key) => {
      if (!main || !key.ctrl || key.name !== "b") return;
      // Renamed, or readline would also move the cursor back.
      key.name = undefined;
      main.onCtrlB();
      editor.setPrompt(prompt());
      editor.prompt(true);
    });

    const feed = (keys: Keys): void => {
      if (entry) return void this.keyboard.ahead.push(keys);
      // One at a time, because readline puts a burst at the end of the line, wherever the cursor is.
      for (const character of keys.pasted ? this.label(keys.text) : keys.text) input.emit("data", character);
    };
    const rowsBelowCursor = (): number =>
      Math.max(0, Math.floor(stringWidth(prompt() + editor.line) / stderr.columns) - editor.getCursorPos().rows);
    editor.prompt();
    try {
      return await this.keyboard.lend(feed, () => {
        if (main) this.keyboard.ahead.splice(0).forEach(feed);
        return abortable(finished, signal);
      });
    } finally {
      if (!entry || "key" in entry) stderr.write(`${"\n".repeat(rowsBelowCursor())}\n`);
      editor.close();
    }
  }

  private label(pasted: string): string {
    const text = plain(pasted.replace(/\r\n?/g, "\n"));
    if (text.length < LONG_PASTE && !/[\n\t]/.test(text)) return text;
    const label = `[paste ${this.pastes.size + 1}: ${plural(text.trimEnd().split("\n").length, "line")}]`;
    this.pastes.set(label, text);
    return label;
  }

  private expand(line: string): string {
    return line.replace(/\[paste \d+: \d+ lines?\]/g, (label) => this.pastes.get(label) ?? label);
  }
}
