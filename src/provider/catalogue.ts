import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { cacheDir, type Env } from "../config/env.js";
import { asArray, asNumber, asObject, asString, isObject, type JsonObject } from "../core/json.js";
import { writeAtomically } from "../system/write-atomically.js";
import { realPath } from "../system/paths.js";
import type { Line } from "./exchange.js";
import { get, getOnce } from "./get.js";

export interface ModelInfo {
  id: string;
  free: boolean;
  tools: boolean;
  context_length: number | null;
}

const DAY_MS = 86_400_000;
const LOOK_UP_MS = 5000;
const UNLISTED_WINDOW = 128_000;

/** A host's models, sorted by slug, and kept on disk for a day. */
export class Catalogue {
  private readonly path: string;
  private known?: ModelInfo[];

  constructor(
    private readonly line: Line,
    env: Env,
  ) {
    const { host, pathname } = line.host.baseUrl;
    this.path = join(cacheDir(env), `models-${encodeURIComponent(host + pathname).slice(0, 200)}.json`);
  }

  async fetch(signal: AbortSignal): Promise<ModelInfo[]> {
    return this.keep(await get(this.line, "models", "Could not list the models.", signal));
  }

  /** As `fetch`, but a copy from the last day will do. */
  async recent(signal: AbortSignal): Promise<ModelInfo[]> {
    return (this.known = this.cached(DAY_MS) ?? (await this.fetch(signal)));
  }

  async windowOf(slug: string, signal: AbortSignal): Promise<number> {
    // A run can do without: an overflow refusal will tell.
    this.known ??=
      this.cached(DAY_MS) ??
      (await getOnce(this.line, "models", LOOK_UP_MS, signal).then(
        (document) => this.keep(document),
        () => this.cached(Infinity) ?? [],
      ));
    signal.throwIfAborted();
    // These suffixes choose a route, and are not in the catalogue.
    const id = slug.replace(/:(nitro|floor|exacto|online)$/, "");
    return this.known.find((model) => model.id === id)?.context_length ?? UNLISTED_WINDOW;
  }

  private cached(maxAge: number): ModelInfo[] | undefined {
    try {
      if (Date.now() - statSync(this.path).mtimeMs > maxAge) return undefined;
      const models: unknown = JSON.parse(readFileSync(this.path, "utf8"));
      return Array.isArray(models) && models.every(isObject) ? (models as unknown as ModelInfo[]) : undefined;
    } catch {
      return undefined;
    }
  }

  private keep(document: JsonObject): ModelInfo[] {
    this.known = parseCatalogue(document);
    try {
      writeAtomically(realPath(this.path), JSON.stringify(this.known));
    } catch {
      // A read-only home costs only a request next time.
    }
    return this.known;
  }
}

function parseCatalogue(document: JsonObject): ModelInfo[] {
  return asArray(document.data)
    .map((entry) => parseModel(asObject(entry)))
    .filter(({ id }) => id !== "")
    .sort((a, b) => (a.id < b.id ? -1 : 1));
}

export const looksFree = (slug: string): boolean => slug.endsWith(":free") || slug === "openrouter/free";

function parseModel(entry: JsonObject): ModelInfo {
  const id = asString(entry.id);
  const { prompt = 0, completion = 0 } = asObject(entry.pricing);
  // OpenRouter, its serving provider (which may offer less), Groq, vLLM, llama.cpp.
  const windows = [
    entry.context_length,
    asObject(entry.top_provider).context_length,
    entry.context_window,
    entry.max_model_len,
    asObject(entry.meta).n_ctx,
  ]
    .map((value) => asNumber(value) ?? 0)
    .filter((tokens) => tokens > 0);
  return {
    id,
    // Zero token prices alone prove nothing: some such models bill for each song or clip.
    free: looksFree(id) && Number(prompt) === 0 && Number(completion) === 0,
    tools: asArray(entry.supported_parameters).includes("tools"),
    context_length: windows.length > 0 ? Math.min(...windows) : null,
  };
}
