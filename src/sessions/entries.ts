import { applyChanges, type FileChange } from "../core/file-change.js";
import { asArray, isObject, type JsonObject, parseJson } from "../core/json.js";
import { callsOf, type Message } from "../core/messages.js";
import type { Usage } from "../core/usage.js";

/** docs/sessions.md describes this format. A file of any released version must open in every later release. */
export const VERSION = 2;

export interface Header {
  type: "session";
  version: number;
  id: string;
  name?: string;
  created: string;
  workspace: string;
  model: string;
  title: string;
}

/** What a resumed run inherits. */
export interface Settings {
  model: string;
  build?: boolean;
  plan?: boolean;
  tools?: string[];
  /** Its `--verify` commands, which a resumed run owes unless this one ended well. */
  verify?: string[];
  sandbox?: boolean;
  bare?: boolean;
  /** It was held with a host other than OpenRouter. */
  otherHost: boolean;
}

export interface Ending {
  exit_code: number;
  error?: { kind: string; message: string };
}

export type Entry =
  | { type: "run"; settings: Settings }
  | { type: "message"; message: Message }
  | { type: "usage"; usage: Usage }
  | { type: "changes"; files: FileChange[] }
  | ({ type: "end" } & Ending)
  | { type: "masks"; names: string[] }
  /** The context after a compaction, which stands in for every message before it. */
  | { type: "context"; messages: Message[] };

export interface SavedRun {
  settings: Settings;
  /** By path. */
  changes: Map<string, FileChange>;
  /** Absent if the run was killed. */
  ending?: Ending;
}

export interface SavedState {
  header: Header;
  runs: SavedRun[];
  messages: Message[];
  masks: string[];
}

const areStrings = (...values: unknown[]): boolean => values.every((value) => typeof value === "string");

export function parseHeader(line: string): Header | undefined {
  const header = parseJson(line);
  const valid = isObject(header) && header.type === "session" && typeof header.version === "number";
  return valid && areStrings(header.id, header.workspace, header.title) ? (header as unknown as Header) : undefined;
}

/** Replays a session's whole lines. Throws, with the fault as the message, if any is damaged. */
export function replay(bytes: Buffer): SavedState {
  let end = bytes.indexOf("\n");
  const header = parseHeader(bytes.toString("utf8", 0, end));
  if (!header) throw new Error("Line 1 is not a session header.");
  if (header.version > VERSION) {
    throw new Error(`Its format is version ${header.version}; it needs a newer agent-loop.`);
  }
  const state: SavedState = { header, runs: [], messages: [], masks: [] };
  const open: string[] = [];
  for (let number = 2; end + 1 < bytes.length; number++) {
    const line = bytes.toString("utf8", end + 1, (end = bytes.indexOf(10, end + 1)));
    const entry = parseJson(line);
    if (line.trim() !== "" && !(isObject(entry) && apply(entry, state, open))) {
      throw new Error(`Line ${number} is damaged.`);
    }
  }
  return state;
}

/** False if the entry makes no sense here. `open` holds the ids of the calls that still await a result. */
function apply(entry: JsonObject, state: SavedState, open: string[]): boolean {
  const add = (message: unknown): boolean =>
    isMessage(message) && follows(message, open) && state.messages.push(message) > 0;
  const run = state.runs.at(-1);
  switch (entry.type) {
    case "message":
      return add(entry.message);
    case "context":
      state.messages = [];
      return Array.isArray(entry.messages) && entry.messages.every(add);
    case "run":
      state.runs.push({ settings: entry.settings as Settings, changes: new Map() });
      return (
        isObject(entry.settings) &&
        areStrings(entry.settings.model, ...asArray(entry.settings.tools), ...asArray(entry.settings.verify))
      );
    case "changes":
      if (
        !run ||
        !Array.isArray(entry.files) ||
        !entry.files.every((file) => isObject(file) && areStrings(file.path))
      ) {
        return false;
      }
      applyChanges(run.changes, entry.files as FileChange[]);
      return true;
    case "end":
      if (run) run.ending = entry as unknown as Ending;
      return typeof entry.exit_code === "number";
    case "masks":
      state.masks = asArray(entry.names).map(String);
      return true;
    default:
      // Version 1 has "unverified", which the changes of a run make needless.
      return entry.type === "usage" || entry.type === "unverified";
  }
}

function isMessage(value: unknown): value is Message {
  if (!isObject(value)) return false;
  if (value.role === "user") return areStrings(value.content);
  if (value.role === "tool") return areStrings(value.content, value.toolCallId, value.name);
  const { content = "", toolCalls = [] } = value;
  const isCall = (call: unknown): boolean => isObject(call) && areStrings(call.id, call.name) && isObject(call.args);
  const calls = Array.isArray(toolCalls) && toolCalls.every(isCall) ? toolCalls.length : -1;
  return value.role === "assistant" && areStrings(content) && calls >= (content ? 0 : 1);
}

function follows(message: Message, open: string[]): boolean {
  if (message.role === "tool") return open.shift() === message.toolCallId;
  if (open.length > 0) return false;
  open.push(...callsOf(message).map(({ id }) => id));
  return true;
}
