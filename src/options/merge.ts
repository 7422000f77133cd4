import { join, resolve } from "node:path";
import type { Env } from "../config/env.js";
import { isFile } from "../config/files.js";
import { userFolders } from "../config/folders.js";
import type { JsonObject } from "../core/json.js";
import { realFolder } from "../system/paths.js";
import { alternativesTo, assign, environmentLayer, isChosen, type Layer } from "./layer.js";
import { OPTION_NAMES, type OptionName, OPTIONS, type Options } from "./table.js";
import type { TaskFile } from "./task-file.js";

/** Every source of options that a run has, from the weakest to the strongest. */
export interface Layers {
  /** Where keys come from, and what commands inherit. */
  env: Env;
  /** The folder that the run was started in. */
  here: string;
  /** The user's config file, then the one that `--config` names. */
  files: Layer[];
  environment: Layer;
  /** What a resumed session hands down. */
  session?: Layer;
  task?: TaskFile;
  /** The flags, or the library's options. */
  given: Layer;
}

/** Reads the files that the options lead to. */
export async function collectLayers(given: Layer, env: Env, here: string): Promise<Layers> {
  const layers: Layers = { env, here, files: [], environment: environmentLayer(env), given };
  const folders = userFolders(env);
  const named = given.config ?? layers.environment.config;
  const own = join(folders.config, "config.yaml");
  const paths = [
    ...(isFile(own) ? [own] : []),
    ...(named === undefined ? [] : [resolve(here, given.cwd ?? ".", named)]),
  ];
  if (paths.length > 0) layers.files = [...new Set(paths)].map((await import("./settings-file.js")).readConfigFile);
  const { task, cwd, bare } = mergeLayers(layers);
  if (task === undefined) return layers;
  const { findTask } = await import("./task-file.js");
  layers.task = findTask(task, { workspace: realFolder(cwd, "The workspace"), folders, bare });
  await checkTask(layers);
  return layers;
}

/** Holds a task from the workspace to its limits. A resumed session can tighten those, so it is then checked again. */
export async function checkTask(layers: Layers): Promise<void> {
  if (!layers.task?.inCheckout) return;
  const without = mergeLayers({ ...layers, task: undefined });
  (await import("./checkout-task.js")).checkCheckoutTask(
    layers.task,
    without,
    realFolder(without.cwd, "The workspace"),
  );
}

/** Later layers win. Repeatable options add up. */
export function mergeLayers({ here, files, environment, session = {}, task, given }: Layers): Options {
  const merged: JsonObject = {};
  for (const name of OPTION_NAMES) merged[name] = OPTIONS[name].default;
  // A conversation starts with the coding tools.
  if (given.interactive) merged.build = true;
  for (const layer of [...files, environment, session, task?.layer ?? {}, given]) {
    const names = Object.keys(layer) as OptionName[];
    for (const name of names.filter((name) => isChosen(layer, name)).flatMap(alternativesTo)) merged[name] = undefined;
    for (const name of names) assign(merged, name, layer[name]);
  }
  for (const name of OPTION_NAMES) if (OPTIONS[name].resume === "enforced" && session[name]) merged[name] = true;
  if (merged.each && !merged.build && !merged.plan) merged.tools ??= [];
  if (task?.layer.prompt && given.prompt !== undefined) merged.prompt = `${task.layer.prompt}\n\n${given.prompt}`;
  // An empty name is an error, and not the current folder.
  merged.cwd &&= resolve(here, merged.cwd as string);
  return merged as Options;
}

/** The part of `options` that a session keeps. */
export function savedOptions(options: Layer): Layer {
  const saved = OPTION_NAMES.filter((name) => OPTIONS[name].resume === "saved" || OPTIONS[name].resume === "enforced");
  return Object.fromEntries(saved.flatMap((name) => (options[name] ? [[name, options[name]]] : [])));
}
