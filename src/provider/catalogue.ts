import { asArray, asNumber, asObject, asString, type JsonObject } from "../core/json.js";
import type { Line } from "./exchange.js";
import { get } from "./get.js";

export interface ModelInfo {
  id: string;
  free: boolean;
  tools: boolean;
  context_length: number | null;
}

/** The host's models, sorted by slug. */
export async function fetchCatalogue(line: Line, signal: AbortSignal): Promise<ModelInfo[]> {
  return parseCatalogue(await get(line, "models", "Could not list the models.", signal));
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
  // OpenRouter, its serving provider (which may offer less), Groq, vLLM.
  const windows = [
    entry.context_length,
    asObject(entry.top_provider).context_length,
    entry.context_window,
    entry.max_model_len,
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
