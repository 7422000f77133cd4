import { numberSetting, setting } from "../config/env.js";
import { usageError } from "../core/endings.js";
import type { Emit } from "../core/events.js";
import { HostedModel } from "../provider/model.js";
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

export function connectModel(
  place: Place,
  { options, tally, deadline }: Turn,
  sessionId: string,
  emit: Emit,
): HostedModel {
  const model = new HostedModel({
    model: chooseModel(options),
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
