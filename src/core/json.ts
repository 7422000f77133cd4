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
