import type { JsonObject } from "./json.js";
import type { Message, Reasoning } from "./messages.js";
import type { ToolSpec } from "./tools.js";

export interface ModelRequest {
  round: number;
  system: string;
  messages: readonly Message[];
  tools: readonly ToolSpec[];
  /** The tools stay listed, which keeps the cache, but may not be called. */
  toolsOff?: boolean;
}

/** A call as the model wrote it, before any repair. */
export interface RawCall {
  id: string;
  name: string;
  arguments: string;
  reasoning?: JsonObject;
}

export interface Reply {
  text: string;
  calls: RawCall[];
  /** The output token limit ended the reply. */
  cut: boolean;
  /** The host's reason for throwing out the model's tool call. */
  rejection?: string;
  reasoning?: Reasoning;
}

export interface Model {
  complete(request: ModelRequest, signal: AbortSignal): Promise<Reply>;
}
