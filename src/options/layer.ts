import { type Env, setting } from "../config/env.js";
import { type RunError, startError } from "../core/endings.js";
import type { JsonObject } from "../core/json.js";
import { listOf, nearestWord } from "../core/text.js";
import { flagOf, OPTION_NAMES, type OptionName, OPTIONS, type Options } from "./table.js";

/** The checked options from one source, such as the flags or the environment. */
export type Layer = Partial<Options>;

/** Where values come from, as an error has to describe it. */
export interface Source {
  /** An option's name as it is written there. */
  label(name: OptionName): string;
  error(reason: string): RunError;
}

/** An option and its unchecked value. */
export type Assignment = [name: OptionName, value: unknown];

export const FLAGS: Source = {
  label: flagOf,
  error: (reason) => startError("usage", reason, "See agent-loop --help."),
};

const VARIABLES: Source = {
  label: (name) => OPTIONS[name].variable ?? name,
  error: (reason) => startError("config", reason, "Correct or unset that variable."),
};

const LIBRARY: Source = {
  label: (name) => name,
  error: (reason) => startError("usage", reason, "Correct the options."),
};

export const fromText = (name: OptionName, text: string): Assignment => [
  name,
  OPTIONS[name].type.fromText?.(text) ?? text,
];

/** Checks the assignments, and applies them in order. */
export function makeLayer(assignments: Assignment[], source: Source): Layer {
  const layer: Layer = {};
  for (const [name, given] of assignments) {
    const { type } = OPTIONS[name];
    if (type.blankIsUnset && typeof given === "string" && given.trim() === "") continue;
    const value = type.parse(given);
    if (value === undefined) throw source.error(`${source.label(name)} takes ${type.expects}.`);
    assign(layer, name, value);
  }
  for (const name of OPTION_NAMES.filter((name) => isChosen(layer, name) && OPTIONS[name].choice !== "host")) {
    const all = alternativesTo(name);
    if (all.some((other) => other !== name && isChosen(layer, other))) {
      throw source.error(`Only one of ${listOf(all.map((each) => source.label(each)))} can be given.`);
    }
  }
  return layer;
}

/** Sets an option, or adds to it if it is repeatable. */
export function assign(layer: JsonObject, name: OptionName, value: unknown): void {
  const earlier = layer[name];
  layer[name] = Array.isArray(earlier) && Array.isArray(value) ? earlier.concat(value) : value;
}

export const isChosen = (layer: Layer, name: OptionName): boolean =>
  OPTIONS[name].choice !== undefined && layer[name] !== undefined && layer[name] !== false;

/** The options of the same choice, `name` among them. */
export const alternativesTo = (name: OptionName): OptionName[] =>
  OPTION_NAMES.filter((other) => OPTIONS[other].choice === OPTIONS[name].choice);

export function environmentLayer(env: Env): Layer {
  const assignments = OPTION_NAMES.flatMap((name) => {
    const { variable } = OPTIONS[name];
    const text = variable && setting(env, variable);
    return text ? [fromText(name, text)] : [];
  });
  return makeLayer(assignments, VARIABLES);
}

export function libraryLayer(given: JsonObject): Layer {
  const known = OPTION_NAMES.filter((name) => (OPTIONS[name].only ?? "library") === "library");
  const assignments = Object.entries(given).flatMap(([key, value]): Assignment[] => {
    const name = known.find((candidate) => candidate === key);
    if (!name && key in OPTIONS) throw LIBRARY.error(`The library has no option "${key}".`);
    if (!name) throw LIBRARY.error(`There is no option "${key}". The nearest is ${nearestWord(key, known)}.`);
    return value === undefined || value === null ? [] : [[name, value]];
  });
  return makeLayer(assignments, LIBRARY);
}
