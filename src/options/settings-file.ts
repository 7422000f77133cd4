import { dirname, resolve } from "node:path";
import { isScalar, parseDocument, visit } from "yaml";
import { isFile, readText } from "../config/files.js";
import { messageOf, type RunError, startError } from "../core/endings.js";
import { isObject, type JsonObject } from "../core/json.js";
import { foldDescription } from "../core/front-matter.js";
import { nearestWord } from "../core/text.js";
import { type Assignment, fromText, type Layer, makeLayer } from "./layer.js";
import { flagOf, OPTION_NAMES, type OptionName, OPTIONS } from "./table.js";
import { onOff } from "./values.js";

export const keyOf = (name: OptionName): string => flagOf(name).slice("--".length);

const IN_FILES = OPTION_NAMES.filter((name) => (OPTIONS[name].only ?? "cli") === "cli" && name !== "config");

export const readConfigFile = (path: string): Layer => parseSettings(readText(path), path).layer;

/** The options in YAML text. A task's front matter may also have a description. */
export function parseSettings(text: string, path: string, isTask = false): { layer: Layer; description: string } {
  const error = (reason: string, hint = "Correct it there."): RunError =>
    startError("config", `${path}: ${reason}`, hint);
  const { asJson, asText } = parseYaml(text, error);
  const known = IN_FILES.filter((name) => !(isTask && name === "task"));
  const keys = [...known.map(keyOf), ...(isTask ? ["description", "vars"] : [])];
  const assignments = Object.entries(asText).flatMap(([key, value]): Assignment[] => {
    if (value === null || (isTask && key === "description")) return [];
    const name = key === "vars" ? "var" : known.find((each) => keyOf(each) === key);
    if (name) return assignmentsOf(name, OPTIONS[name].type.isJson ? asJson[key] : value, path);
    const negated = known.find(
      (each) => `no-${keyOf(each)}` === key && (OPTIONS[each].type === onOff || OPTIONS[each].offHelp),
    );
    if (!negated) {
      throw error(
        `there is no option "${key}".`,
        `The nearest is "${nearestWord(key, keys)}". Keys are the names of the long flags.`,
      );
    }
    const isOn = typeof value === "string" ? onOff.fromText?.(value) : value;
    if (typeof isOn !== "boolean") throw error(`${key} takes true or false.`);
    return isOn ? [[negated, false]] : [];
  });
  const description = typeof asText.description === "string" ? asText.description.trim() : "";
  return { layer: makeLayer(assignments, { label: keyOf, error }), description };
}

/** `asText` has each number as it was written, so that `1.10` and `"5"` both mean what they would in a flag. */
function parseYaml(
  text: string,
  error: (reason: string, hint?: string) => RunError,
): { asJson: JsonObject; asText: JsonObject } {
  // Text pasted from a web page brings no-break spaces.
  const document = parseDocument(foldDescription(text.replaceAll("\u00a0", " ")));
  const [fault] = document.errors;
  if (fault) {
    // The parser's whole message quotes the source, which may hold a key.
    const cause = fault.message.replace(/ at line [^]*/, "");
    throw error(
      `line ${fault.linePos?.[0].line ?? 1} is not valid YAML (${cause}).`,
      "Indent with spaces, and put a value in quotes if it holds : or starts with * or -.",
    );
  }
  try {
    const asJson: unknown = document.toJS() ?? {};
    visit(document, (_, node) => {
      if (isScalar(node) && typeof node.value === "number") node.value = node.source;
    });
    const asText: unknown = document.toJS() ?? {};
    if (isObject(asJson) && isObject(asText)) return { asJson, asText };
  } catch (thrown) {
    throw error(`it is not valid YAML (${messageOf(thrown)}).`, "Put a value in quotes if it starts with *.");
  }
  throw error("it is not a list of name: value lines.", "Write it like: max-rounds: 20");
}

function assignmentsOf(name: OptionName, value: unknown, path: string): Assignment[] {
  const { type } = OPTIONS[name];
  if (Array.isArray(value) && type.repeatable && value.length > 0) {
    return value.flatMap((item) => assignmentsOf(name, item, path));
  }
  if (isObject(value) && type.fromEntry) {
    // A name with no value has no default.
    return Object.entries(value)
      .filter(([, item]) => item !== null)
      .map(([key, item]) =>
        typeof item === "object" ? [name, item] : fromText(name, type.fromEntry?.(key, `${item as string}`) ?? ""),
      );
  }
  if (typeof value !== "string") return [[name, value]];
  // A schema or a list of servers may lie beside the file that names it.
  const beside = resolve(dirname(path), value);
  return [fromText(name, (name === "jsonSchema" || name === "mcpConfig") && isFile(beside) ? beside : value)];
}
