import type { Env } from "../config/env.js";
import type { JsonObject } from "../core/json.js";
import { alternativesTo, assign, environmentLayer, isChosen, type Layer } from "./layer.js";
import { OPTION_NAMES, type OptionName, OPTIONS, type Options } from "./table.js";

/** Every source of options that a run has. */
export interface Layers {
  /** Where keys come from, and what commands inherit. */
  env: Env;
  environment: Layer;
  /** What a resumed session hands down. */
  session?: Layer;
  /** The flags, or the library's options. */
  given: Layer;
}

export const collectLayers = (given: Layer, env: Env): Layers => ({ env, environment: environmentLayer(env), given });

/** Later layers win. Repeatable options add up. */
export function mergeLayers({ environment, session = {}, given }: Layers): Options {
  const merged: JsonObject = {};
  for (const name of OPTION_NAMES) merged[name] = OPTIONS[name].default;
  // A conversation starts with the coding tools.
  if (given.interactive) merged.build = true;
  for (const layer of [environment, session, given]) {
    const names = Object.keys(layer) as OptionName[];
    for (const name of names.filter((name) => isChosen(layer, name)).flatMap(alternativesTo)) merged[name] = undefined;
    for (const name of names) assign(merged, name, layer[name]);
  }
  for (const name of OPTION_NAMES) if (OPTIONS[name].resume === "enforced" && session[name]) merged[name] = true;
  return merged as Options;
}

/** The part of `options` that a session keeps. */
export function savedOptions(options: Layer): Layer {
  const saved = OPTION_NAMES.filter((name) => OPTIONS[name].resume === "saved" || OPTIONS[name].resume === "enforced");
  return Object.fromEntries(saved.flatMap((name) => (options[name] ? [[name, options[name]]] : [])));
}
