import { applyChanges, type FileChange } from "../core/file-change.js";
import type { JsonObject } from "../core/json.js";

/** What a resumed run inherits. */
export interface Settings {
  model: string;
  build?: boolean;
  plan?: boolean;
  tools?: string[];
  /** The folder of its task, which the `verify` commands may need. */
  taskDir?: string;
  extraBody?: JsonObject[];
  allow?: string[];
  /** A resumed run owes these three, unless this one ended well. */
  verify?: string[];
  protect?: string[];
  atomic?: boolean;
  /** It had no tool that changes things. */
  readOnly?: boolean;
  sandbox?: boolean;
  bare?: boolean;
  /** It was held with a host other than OpenRouter. */
  otherHost: boolean;
}

export interface Ending {
  exit_code: number;
  error?: { kind: string; message: string };
  files_changed?: string[];
}

export type RunEntry =
  | { type: "run"; settings: Settings }
  | { type: "changes"; files: FileChange[] }
  | ({ type: "end" } & Ending)
  /** The changes of a run, counted from 0, were put back. */
  | { type: "undo"; run: number; files: string[]; patch?: string };

export interface SavedRun {
  settings: Settings;
  /** By path. */
  changes: Map<string, FileChange>;
  /** Absent while it runs, and if it was killed. */
  ending?: Ending;
  /** The files that were put back after this run, of which the next has to tell the model. */
  reverted: string[];
}

export function applyToRuns(runs: SavedRun[], entry: RunEntry): void {
  if (entry.type === "run") runs.push({ settings: entry.settings, changes: new Map(), reverted: [] });
  const last = runs.at(-1);
  if (!last) return;
  if (entry.type === "changes") applyChanges(last.changes, entry.files);
  if (entry.type === "end") last.ending = entry;
  if (entry.type === "undo") {
    runs[entry.run]?.changes.clear();
    last.reverted = last.reverted.concat(entry.files);
  }
}

export const endedWell = ({ ending }: SavedRun): boolean => ending !== undefined && ending.error === undefined;

/** The runs that could change files, since the last such that ended well. A question in between settles nothing. */
export function unfinishedRuns(runs: SavedRun[]): SavedRun[] {
  const working = runs.filter(({ settings }) => !settings.readOnly);
  return working.slice(working.findLastIndex(endedWell) + 1);
}

/** Oldest first. */
export const changesOf = (runs: SavedRun[]): FileChange[] => runs.flatMap(({ changes }) => [...changes.values()]);
