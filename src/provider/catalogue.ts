import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { abortable } from "../core/abort.js";
import { asArray, asNumber, asObject, asString, isObject, type JsonObject } from "../core/json.js";
import { writeAtomically } from "../system/write-atomically.js";
import { realPath } from "../system/paths.js";
import type { Connection } from "./connection.js";
import { get, getOnce } from "./get.js";

export interface ModelInfo {
  id: string;
  free: boolean;
  tools: boolean;
  context_length: number | null;
  readsFiles?: boolean;
  /** The mean of its published benchmark scores, or 0. */
  score?: number;
}

const DAY_MS = 86_400_000;
const LOOK_UP_MS = 5000;

/** A host's models, sorted by slug, and kept on disk for a day. */
export class Catalogue {
  private readonly path: string;
  /** Promises, so that runs which ask at the same time share one request. */
  private fetched?: Promise<ModelInfo[]>;
  private known?: Promise<ModelInfo[]>;

  constructor(
    private readonly connection: Connection,
    cacheFolder: string,
    /** Only a copy on disk is used, however old. */
    readonly offline: boolean,
  ) {
    const { host, pathname } = connection.host.baseUrl;
    this.path = join(cacheFolder, `models-${encodeURIComponent(host + pathname).slice(0, 200)}.json`);
  }

  async fetch(signal: AbortSignal): Promise<ModelInfo[]> {
    return this.keep(await get(this.connection, "models", "Could not list the models.", signal));
  }

  /** As `fetch`, but a copy from the last day will do. */
  async recent(signal: AbortSignal): Promise<ModelInfo[]> {
    if (this.offline) return this.lookUp();
    this.fetched ??= Promise.resolve(this.cached(DAY_MS) ?? this.fetch(signal));
    // A failure is not kept, so that the next to ask tries again.
    this.fetched.catch(() => (this.fetched = undefined));
    return this.fetched;
  }

  async find(slug: string, signal: AbortSignal): Promise<ModelInfo | undefined> {
    const models = await abortable((this.known ??= this.lookUp()), signal);
    // These suffixes choose a route, and are not in the catalogue. Gemini lists its models below "models/".
    const id = slug.replace(/:(nitro|floor|exacto|online)(?=:|$)|@preset\/.*/g, "");
    return models.find((model) => model.id === id || model.id === `models/${id}`);
  }

  /** One short try, since a run can do without: an overflow refusal tells the window too. */
  private async lookUp(): Promise<ModelInfo[]> {
    if (this.offline) return this.cached(Infinity) ?? [];
    try {
      return (
        this.cached(DAY_MS) ??
        this.keep(await getOnce(this.connection, "models", LOOK_UP_MS, new AbortController().signal))
      );
    } catch {
      return this.cached(Infinity) ?? [];
    }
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
    const models = parseCatalogue(document);
    try {
      writeAtomically(realPath(this.path), JSON.stringify(models));
    } catch {
      // A read-only home costs only a request next time.
    }
    return models;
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
  // OpenRouter, its serving provider (which may offer less), Groq, vLLM, Mistral, Anthropic, llama.cpp.
  const windows = [
    entry.context_length,
    asObject(entry.top_provider).context_length,
    entry.context_window,
    entry.max_model_len,
    entry.max_context_length,
    entry.max_input_tokens,
    asObject(entry.meta).n_ctx,
  ]
    .map((value) => asNumber(value) ?? 0)
    .filter((tokens) => tokens > 0);
  const scores = Object.values(asObject(asObject(entry.benchmarks).artificial_analysis)).filter(
    (score) => typeof score === "number",
  );
  return {
    id,
    readsFiles: asArray(asObject(entry.architecture).input_modalities).includes("file"),
    score: scores.reduce((sum, score) => sum + score / scores.length, 0),
    // Zero token prices alone prove nothing: some such models bill for each song or clip.
    free: looksFree(id) && Number(prompt) === 0 && Number(completion) === 0,
    tools: asArray(entry.supported_parameters).includes("tools"),
    context_length: windows.length > 0 ? Math.min(...windows) : null,
  };
}
