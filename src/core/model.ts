import { type Explanation, RunError } from "./endings.js";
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
  /** The JSON Schema of the answer, for hosts that can enforce it. */
  schema?: JsonObject;
  /** Not part of the conversation, so its text is not announced. */
  aside?: boolean;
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
  /** The size of the request by the host's count; 0 if it gave none. */
  promptTokens: number;
  /** The host's reason for throwing out the model's tool call. */
  rejection?: string;
  reasoning?: Reasoning;
}

export interface Model {
  readonly name: string;
  complete(request: ModelRequest, signal: AbortSignal): Promise<Reply>;
  /** The context window in tokens, if the host lists it. May cost a request. */
  window(signal: AbortSignal): Promise<number | undefined>;
}

/** The host refused a request as too large, and perhaps said by how much. */
export class Overflow extends RunError {
  constructor(
    explanation: Explanation,
    readonly window?: number,
    readonly requested?: number,
  ) {
    super("context_overflow", explanation);
  }
}

/** Thrown in place of sending the first request of a dry run. */
export class UnsentRequest extends Error {
  constructor(readonly body: string) {
    super("This is a dry run.");
  }
}
