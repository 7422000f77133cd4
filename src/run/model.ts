import { numberSetting, setting } from "../config/env.js";
import { startError, usageError } from "../core/endings.js";
import type { Emit } from "../core/events.js";
import { freeModels } from "../provider/free.js";
import { HostedModel } from "../provider/hosted-model.js";
import type { RunOptions } from "./options.js";
import type { Place } from "./place.js";
import type { Turn } from "./turn.js";

export function chooseModel({ model, env }: RunOptions): string {
  const slug = model?.trim() || setting(env, "AGENT_LOOP_MODEL");
  if (slug) return slug;
  throw usageError(
    "No model is chosen.",
    "Pass -m or set AGENT_LOOP_MODEL; agent-loop --list-free-models shows free ones.",
  );
}

export async function connectModel(
  place: Place,
  { options, tally, deadline, signal }: Turn,
  sessionId: string,
  emit: Emit,
): Promise<HostedModel> {
  const model = new HostedModel({
    models: await modelChain(place, options, signal),
    line: place,
    catalogue: place.catalogue,
    meter: tally.meter,
    emit,
    sessionId,
    stallMs: (numberSetting(place.env, "AGENT_LOOP_STALL_SECONDS") ?? 300) * 1000,
    deadline,
    effort: options.reasoning,
    maxTokens: options.maxTokens,
  });
  tally.model = model;
  return model;
}

async function modelChain(
  { catalogue, env }: Place,
  options: RunOptions,
  signal: AbortSignal,
): Promise<[string, ...string[]]> {
  const named = [chooseModel(options), ...(options.fallbackModel ?? [])].filter(Boolean);
  const free = named.includes("free") ? freeModels(await catalogue.recent(signal), env) : [];
  const [first, ...rest] = new Set(named.flatMap((slug) => (slug === "free" ? free : [slug])));
  if (first !== undefined) return [first, ...rest];
  throw startError("unknown_model", "The host lists no free model that can call tools.", "Name a model with -m.");
}
