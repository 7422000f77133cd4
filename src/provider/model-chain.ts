import type { Folders } from "../config/folders.js";
import { startError } from "../core/endings.js";
import type { Catalogue } from "./catalogue.js";
import { freeModels } from "./free.js";

/** The models to try, in order, with `free` spelt out. */
export async function modelChain(
  named: string[],
  catalogue: Catalogue,
  folders: Folders,
  signal: AbortSignal,
): Promise<[string, ...string[]]> {
  const free = named.includes("free") ? freeModels(await catalogue.recent(signal), folders) : [];
  const [first, ...rest] = new Set(named.filter(Boolean).flatMap((slug) => (slug === "free" ? free : [slug])));
  if (first !== undefined) return [first, ...rest];
  if (catalogue.offline) return ["free"];
  throw startError("unknown_model", "The host lists no free model that can call tools.", "Name a model with -m.");
}
