import { isObject, type JsonObject, parseJson } from "../core/json.js";
import type { CustomTool } from "../core/tools.js";

/** What an option's value may be. `Given` is its type in the library, and `Value` its type once checked. */
export interface ValueType<Value = unknown, Given = Value> {
  /** Completes the sentence "This option takes …". */
  expects: string;
  /** The checked value, or undefined if it is not one of this type. Callers pass anything, whatever `Given` says. */
  parse(value: Given): Value | undefined;
  /** Reads a flag's or a variable's text as a value for `parse`. The default is the text itself. */
  fromText?(text: string): unknown;
  /** Makes text for `fromText` of one entry of a mapping in a settings file. */
  fromEntry?(name: string, value: string): string;
  /** In a settings file it is JSON, so numbers in it stay numbers. */
  isJson?: boolean;
  /** The value is a list, and each further use of the option adds to it. */
  repeatable?: boolean;
  /** Blank text counts as not given. */
  blankIsUnset?: boolean;
  choices?: readonly string[];
}

const isText = (value: unknown): value is string => typeof value === "string";

export const text: ValueType<string> = {
  expects: "text",
  parse: (value) => (isText(value) ? value : undefined),
};

/** True if the flag came without its text. */
export const optionalText: ValueType<string | true> = {
  expects: "text",
  parse: (value) => (value === true ? value : text.parse(value)),
};

export const slug: ValueType<string> = {
  expects: "a model's name",
  parse: (value) => text.parse(value)?.trim(),
  blankIsUnset: true,
};

export const onOff: ValueType<boolean> = {
  expects: "true or false",
  parse: (value) => (typeof value === "boolean" ? value : undefined),
  fromText(word) {
    if (/^(true|yes|on|1)$/i.test(word)) return true;
    return /^(false|no|off|0)$/i.test(word) ? false : word;
  },
};

export const numberThat = (expects: string, fits: (value: number) => boolean): ValueType<number> => ({
  expects,
  parse: (value) => (Number.isFinite(value) && fits(value) ? value : undefined),
  // Stricter than `Number`, which reads "" as 0 and "0x10" as 16.
  fromText: (digits) => (/^\d*\.?\d+(e\d+)?$/i.test(digits) ? Number(digits) : NaN),
});

export const count = numberThat("a whole number from 1 up", (value) => Number.isSafeInteger(value) && value >= 1);
export const positive = numberThat("a number above zero", (value) => value > 0);
export const dollars = { ...positive, expects: "an amount in dollars above zero, like 0.25" };

const UNIT_MS: Record<string, number> = { "": 1000, s: 1000, m: 60_000, h: 3_600_000 };

/** Gives milliseconds. A bare number is in seconds. */
export const duration: ValueType<number, number | string> = {
  expects: "a duration above zero, like 90, 90s, 5m or 1h",
  parse(value) {
    if (typeof value === "object") return undefined;
    const [, amount, unit = ""] = /^(\d*\.?\d+)([smh]?)$/.exec(String(value)) ?? [];
    const ms = Number(amount) * (UNIT_MS[unit] ?? 0);
    return ms > 0 ? ms : undefined;
  },
};

export const oneOf = <const Word extends string>(...choices: Word[]): ValueType<Word> => ({
  expects: `one of: ${choices.join(", ")}`,
  parse: (value) => (choices.includes(value) ? value : undefined),
  choices,
});

export const texts: ValueType<string[]> = {
  expects: "a list of strings",
  parse: (value) => (Array.isArray(value) && value.every(isText) ? value : undefined),
  fromText: (item) => [item],
  repeatable: true,
};

export const commaList: ValueType<string[]> = {
  ...texts,
  fromText: (items) => items.split(",").map((item) => item.trim()),
};

/** A list that the library may also give as one string. */
export const oneOrMore: ValueType<string[], string | string[]> = {
  ...texts,
  parse: (value) => texts.parse([value].flat()),
};

/** False stands for none, and drops those that came before. */
export const commands: ValueType<string[] | false, string | string[] | false> = {
  ...texts,
  expects: "a command that is not blank",
  parse(value) {
    if (value === false) return false;
    const list = oneOrMore.parse(value);
    return list?.every((command) => command.trim() !== "") ? list : undefined;
  },
};

export const headers: ValueType<string[], string | string[]> = {
  ...oneOrMore,
  expects: 'a header like "Name: value"',
  fromEntry: (name, value) => `${name}: ${value}`,
  parse(value) {
    const list = oneOrMore.parse(value);
    const isHeader = (line: string): boolean =>
      /^\s*[\w-]+\s*:/.test(line) &&
      !/^\s*(host|connection|content-length|transfer-encoding|keep-alive|upgrade|expect)\s*:/i.test(line);
    return list?.every(isHeader) ? list : undefined;
  },
};

export const variables: ValueType<[name: string, value: string][], Record<string, string | number>> = {
  expects: "name=value",
  parse(given) {
    const entries = isObject(given) ? Object.entries(given) : undefined;
    return entries?.every(([, value]) => isText(value) || typeof value === "number")
      ? entries.map(([name, value]) => [name, String(value)])
      : undefined;
  },
  fromText(pair) {
    const equals = pair.indexOf("=");
    return equals > 0 ? { [pair.slice(0, equals)]: pair.slice(equals + 1) } : pair;
  },
  fromEntry: (name, value) => `${name}=${value}`,
  repeatable: true,
};

export const requestFields: ValueType<JsonObject[], JsonObject | string> = {
  expects: "a JSON object that does not set model, messages, input or stream",
  isJson: true,
  parse(value) {
    const fields = isText(value) ? parseJson(value) : value;
    return isObject(fields) && !["model", "messages", "input", "stream"].some((name) => name in fields)
      ? [fields]
      : undefined;
  },
  repeatable: true,
};

export const schemaSource: ValueType<string | JsonObject> = {
  expects: "a schema, its JSON text, or a file's path",
  isJson: true,
  parse: (value) => (isText(value) || isObject(value) ? value : undefined),
};

export const toolList: ValueType<CustomTool[]> = {
  expects: "a list of {name, description, parameters, run}",
  parse(tools) {
    const isTool = (tool: unknown): boolean =>
      isObject(tool) &&
      isText(tool.name) &&
      isObject(tool.parameters) &&
      typeof tool.run === "function" &&
      typeof (tool.mutates ?? true) === "boolean";
    return Array.isArray(tools) && tools.every(isTool) ? tools : undefined;
  },
  repeatable: true,
};

export const url: ValueType<string> = {
  expects: "an http or https URL with no user name or password in it, like http://localhost:11434/v1",
  parse(value) {
    if (!isText(value) || !URL.canParse(value)) return undefined;
    const { protocol, username, password } = new URL(value);
    return /^https?:$/.test(protocol) && !username && !password ? value : undefined;
  },
};

export const sessionName: ValueType<string> = {
  expects: "a name of 1 to 200 characters",
  parse: (value) => (text.parse(value)?.trim() && value.length <= 200 ? value : undefined),
};
