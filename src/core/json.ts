/** Readers for JSON that came from outside: a value of the wrong type counts as absent. */
export type JsonObject = Record<string, unknown>;

/** What is wrong with a value; empty if nothing is. */
export type Validate = (value: unknown) => string[];

export const isObject = (value: unknown): value is JsonObject =>
  typeof value === "object" && value !== null && !Array.isArray(value);

export const asObject = (value: unknown): JsonObject => (isObject(value) ? value : {});
export const asArray = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
export const asString = (value: unknown): string => (typeof value === "string" ? value : "");
export const asNumber = (value: unknown): number | undefined => (typeof value === "number" ? value : undefined);

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Matches one JSON string literal, so that a scan can step over it. An unclosed one runs to the end, in linear time. */
export const JSON_STRING = /"[^"\\]*(?:\\[^]?[^"\\]*)*"?/.source;

/** JSON text with no half of a surrogate pair, which strict hosts refuse even when it is escaped. */
export function wellFormedJson(value: unknown): string {
  const text = JSON.stringify(value);
  // JSON.stringify escapes a surrogate only if it stands alone, and a replacer makes it several times slower.
  if (!text.includes("\\ud")) return text;
  return JSON.stringify(value, (_, item: unknown) => (typeof item === "string" ? item.toWellFormed() : item));
}

/** The text of each value in a JSON object that is known to be valid, so that long numbers stay as they were written. A key that comes twice is left out. */
export function valueTexts(json: string): Map<string, string> {
  const texts = new Map<string, string>();
  const repeated: string[] = [];
  let [depth, start] = [0, 0];
  let key: string | undefined;
  for (const { 0: token, index } of json.matchAll(new RegExp(`${JSON_STRING}|[{}[\\],:]`, "g"))) {
    if (token === "{" || token === "[") depth++;
    else if (depth === 1 && (token === "," || token === "}") && key !== undefined) {
      if (texts.has(key)) repeated.push(key);
      texts.set(key, json.slice(start, index).trim());
      key = undefined;
    } else if (token === "}" || token === "]") depth--;
    else if (depth === 1 && token === ":") start = index + 1;
    else if (depth === 1) key ??= asString(JSON.parse(token));
  }
  for (const name of repeated) texts.delete(name);
  return texts;
}

/** A JSON value's text as a person would write it: a string without its quotes, and null as nothing. */
export const plainValue = (json: string): string =>
  json.startsWith('"') || json === "null" ? asString(JSON.parse(json)) : json;
