import { asArray, asObject, isObject, type JsonObject, parseJson } from "../core/json.js";
import { callsOf, type Message } from "../core/messages.js";
import type { Served, Usage } from "../core/usage.js";
import { applyToRuns, type RunEntry, type SavedRun } from "./runs.js";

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

/** One item of a batch. */
export interface SavedItem {
  type: "item";
  /** A hash of all that was asked, and of the options that shape an answer. */
  key: string;
  exit_code: number;
  answer: string | null;
  model: string | null;
  /** The kind of its error. */
  error?: string;
  /** Only if it cannot be told from the answer. */
  data?: unknown;
}

export type Entry =
  | RunEntry
  | { type: "message"; message: Message }
  | { type: "usage"; usage: Usage; served?: Served }
  | SavedItem
  | { type: "check"; command: string; exit_code: number }
  | { type: "masks"; names: string[] }
  /** The context after a compaction, which stands in for every message before it. */
  | { type: "context"; messages: Message[] };

export interface SavedState {
  header: Header;
  runs: SavedRun[];
  messages: Message[];
  masks: string[];
  /** The items that were done, by key. Each stays a line of JSON, which takes less memory. */
  items: Map<string, string>;
}

const areStrings = (...values: unknown[]): boolean => values.every((value) => typeof value === "string");

export function parseHeader(line: string): Header | undefined {
  const header = parseJson(line);
  const valid = isObject(header) && header.type === "session" && typeof header.version === "number";
  return valid && areStrings(header.id, header.workspace, header.title) ? (header as unknown as Header) : undefined;
}

/** Replays a session's whole lines. Throws, with the fault as the message, if any is damaged. */
export function replay(bytes: Buffer, onEntry?: (entry: Entry) => void): SavedState {
  let end = bytes.indexOf("\n");
  const header = parseHeader(bytes.toString("utf8", 0, end));
  if (!header) throw new Error("Line 1 is not a session header.");
  if (header.version > VERSION) {
    throw new Error(`Its format is version ${header.version}; it needs a newer agent-loop.`);
  }
  const state: SavedState = { header, runs: [], messages: [], masks: [], items: new Map() };
  const open: string[] = [];
  for (let number = 2; end + 1 < bytes.length; number++) {
    const line = bytes.toString("utf8", end + 1, (end = bytes.indexOf(10, end + 1)));
    const entry = parseJson(line);
    if (line.trim() !== "" && !(isObject(entry) && apply(entry, line, state, open))) {
      throw new Error(`Line ${number} is damaged.`);
    }
    if (entry) onEntry?.(entry as Entry);
  }
  return state;
}

/** False if the entry makes no sense here. `open` holds the ids of the calls that still await a result. */
function apply(entry: JsonObject, line: string, state: SavedState, open: string[]): boolean {
  const add = (message: unknown): boolean =>
    isMessage(message) && follows(message, open) && state.messages.push(message) > 0;
  const addToRuns = (isValid: boolean): boolean => {
    if (isValid) applyToRuns(state.runs, entry as RunEntry);
    return isValid;
  };
  switch (entry.type) {
    case "message":
      return add(entry.message);
    case "context":
      state.messages = [];
      return Array.isArray(entry.messages) && entry.messages.every(add);
    case "run": {
      const { model, tools, verify } = asObject(entry.settings);
      return addToRuns(areStrings(model, ...asArray(tools), ...asArray(verify)));
    }
    case "changes":
      return addToRuns(Array.isArray(entry.files) && entry.files.every((file) => areStrings(asObject(file).path)));
    case "end":
      return addToRuns(typeof entry.exit_code === "number");
    case "undo":
      return addToRuns(typeof entry.run === "number" && Array.isArray(entry.files));
    case "item":
      if (entry.error === undefined) state.items.set(String(entry.key), line);
      return areStrings(entry.key, entry.answer ?? "") && typeof entry.exit_code === "number";
    case "masks":
      state.masks = asArray(entry.names).map(String);
      return true;
    default:
      // Version 1 has "unverified", which the changes of a run make needless.
      return ["usage", "check", "unverified"].includes(String(entry.type));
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
