import type { Config } from "../options/resolve.js";
import { HostedModel } from "../provider/hosted-model.js";
import { modelChain } from "../provider/model-chain.js";
import type { Shared } from "./shared.js";
import type { Turn } from "./turn.js";

export async function connectModel(
  config: Config,
  { client, costLimit, limiter }: Shared,
  sessionId: string,
  { emit, signal, deadline }: Turn,
): Promise<HostedModel> {
  const { model, fallbackModel = [], reasoning, maxTokens, temperature, extraBody, protocol } = config;
  return new HostedModel({
    models: await modelChain([model, ...fallbackModel], client.catalogue, config.folders, signal),
    client,
    costLimit,
    limiter,
    emit,
    sessionId,
    stallMs: config.stallSeconds * 1000,
    deadline,
    request: {
      effort: reasoning,
      maxTokens,
      temperature,
      extraBody,
      unstreamed: config.each && config.toolset.length === 0,
    },
    protocol,
  });
}
