import { join } from "node:path";
import { isFile, readText } from "../config/files.js";
import type { Folders } from "../config/folders.js";
import { startError } from "../core/endings.js";
import { parseJson } from "../core/json.js";
import type { ModelInfo } from "./catalogue.js";

export const RECOMMENDED = [
  "cohere/north-mini-code:free",
  "nvidia/nemotron-3.5-lightning:free",
  "nvidia/nemotron-3-super-120b-a12b:free",
  "nvidia/nemotron-3-ultra-550b-a55b:free",
  "nvidia/nemotron-3-nano-omni-30b-a3b-reasoning:free",
  "poolside/laguna-s-2.1:free",
  "poolside/laguna-xs-2.1:free",
  "google/gemma-4-31b-it:free",
  "google/gemma-4-26b-a4b-it:free",
] as const;

/** The slugs in the user's models.json. */
export function ownModels(folders: Folders): string[] {
  const path = join(folders.config, "models.json");
  const slugs = isFile(path) ? parseJson(readText(path).trim() || "[]") : [];
  if (Array.isArray(slugs) && slugs.every((slug) => typeof slug === "string")) return slugs.map((slug) => slug.trim());
  const fault = slugs === undefined ? "is not valid JSON" : "is not a list of slugs";
  throw startError(
    "config",
    `${path} ${fault}.`,
    'Write it like ["vendor/model:free"], with no comments or trailing comma.',
  );
}

/** The free models that can call tools: the user's, then the recommended, then the rest, the most able first. */
export function freeModels(catalogue: ModelInfo[], folders: Folders): string[] {
  const usable = catalogue
    .filter(({ free, tools }) => free && tools)
    .sort(mostAbleFirst)
    .map(({ id }) => id);
  return [...new Set([...ownModels(folders), ...RECOMMENDED, ...usable])].filter((slug) => usable.includes(slug));
}

const SMALL_BILLIONS = 12;

/** The size that a slug states, as in "-26b-a4b". A model that states none is rarely small. */
const billions = ({ id }: ModelInfo): number => Number(/[-_/]e?(\d+(?:\.\d+)?)b\b/i.exec(id)?.[1] ?? 30);
const isSmall = (model: ModelInfo): number => Number(billions(model) <= SMALL_BILLIONS);

const mostAbleFirst = (a: ModelInfo, b: ModelInfo): number =>
  isSmall(a) - isSmall(b) ||
  (b.score ?? 0) - (a.score ?? 0) ||
  billions(b) - billions(a) ||
  (b.context_length ?? 0) - (a.context_length ?? 0);
