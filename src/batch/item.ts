import { RunError } from "../core/endings.js";
import { isObject, valueTexts, plainValue } from "../core/json.js";

export const MAX_ITEM_CHARS = 10 * 1024 ** 2;

/** One thing to ask about. */
export interface Item {
  /** What its result shows as `item`, as JSON text. */
  json: string;
  /** What `{{item}}` stands for. */
  text: string;
  /** Its columns or fields, by name. */
  fields?: Map<string, string>;
  /** Its line in the input, from 1. */
  line?: number;
  /** Why it cannot be asked about. */
  error?: RunError;
}

export const textItem = (text: string, line?: number): Item => ({ json: JSON.stringify(text), text, line });

/** `json` has to be valid. */
export function jsonItem(json: string, value: unknown, line?: number): Item {
  const fields = isObject(value)
    ? new Map([...valueTexts(json)].map(([name, text]) => [name, plainValue(text)]))
    : undefined;
  return { json, text: typeof value === "string" ? value : json, fields, line };
}

export const itemError = (
  line: number | undefined,
  fault: string,
  hint = "Correct it, and run the batch again.",
): RunError =>
  new RunError("usage", {
    attempt: "Could not use the item.",
    reason: `${line === undefined ? "It" : `The item at line ${line}`} ${fault}.`,
    hint,
  });

export const badItem = (text: string, line: number | undefined, fault: string): Item => ({
  ...textItem(text, line),
  error: itemError(line, fault),
});

/** People and spreadsheets vary the case and the padding of a column's name. */
export const foldName = (name: string): string => name.normalize().trim().replace(/\s+/g, " ").toLowerCase();

/** Makes items of lines, each of which comes with its line end. */
export interface LineParser {
  add(text: string, line: number): Item[];
  end?(): Item[];
  /** The names that every item has, once they are known. */
  columns?: string[];
}
