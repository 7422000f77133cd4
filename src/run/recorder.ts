import type { Outcome } from "../agent/loop.js";
import type { Secrets } from "../config/secrets.js";
import type { Emit } from "../core/events.js";
import type { Entry } from "../sessions/entries.js";
import { applyToRuns, type RunEntry, type SavedRun, type Settings } from "../sessions/runs.js";
import type { Session } from "../sessions/session.js";
import { exitCodeOf } from "./result.js";

/** Keeps the list of a conversation's runs, and writes its events to its session if it has one. */
export class Recorder {
  readonly runs: SavedRun[];
  private savedMasks: number;
  private filesChanged?: string[];
  private isRunning = false;

  constructor(
    private readonly session: Session | undefined,
    private readonly secrets: Secrets,
  ) {
    const { runs = [], masks = [] } = session?.saved ?? {};
    for (const name of masks) secrets.made.add(name);
    this.runs = runs;
    this.savedMasks = masks.length;
  }

  begin(settings: Settings, title: string): void {
    applyToRuns(this.runs, { type: "run", settings });
    this.session?.begin(settings, title);
    this.isRunning = true;
  }

  readonly onEvent: Emit = (event) => {
    if (event.type === "message" || event.type === "context" || event.type === "usage") this.save(event);
    if (event.type === "verification") this.save({ type: "check", command: event.command, exit_code: event.exit_code });
    if (event.type === "changes") this.add(event);
    if (event.type === "reverted") this.add({ ...event, type: "undo", run: this.runs.length - 1 });
    if (event.type === "changed") this.filesChanged = event.files;
  };

  /** Gives whether the run had begun. */
  end(outcome: Outcome): boolean {
    if (!this.isRunning) return false;
    const error = outcome.error && { kind: outcome.error.kind, message: outcome.error.message };
    this.add({ type: "end", exit_code: exitCodeOf(outcome), error, files_changed: this.filesChanged });
    [this.isRunning, this.filesChanged] = [false, undefined];
    return true;
  }

  add(entry: RunEntry): void {
    applyToRuns(this.runs, entry);
    this.save(entry);
  }

  save(...entries: Entry[]): void {
    const { made } = this.secrets;
    if (made.size > this.savedMasks) this.session?.append({ type: "masks", names: [...made] });
    this.savedMasks = made.size;
    this.session?.append(...entries);
  }
}
