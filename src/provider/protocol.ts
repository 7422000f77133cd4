import type { HostProfile, ProtocolName } from "../config/profiles.js";
import type { JsonObject } from "../core/json.js";
import type { Message, Reasoning } from "../core/messages.js";
import type { ModelRequest } from "../core/model.js";
import type { ReplyBuilder } from "./reply-builder.js";

/** A wire format. Retries, fallback and the reading of streams know nothing more of one than this. */
export interface Protocol {
  /** Below the base URL. */
  path: string;
  encode(request: ModelRequest, settings: WireSettings): JsonObject;
  /** A builder for the reply to one request. */
  decoder(settings: WireSettings): ReplyBuilder;
}

/** What the user wants in each request. */
export interface RequestOptions {
  effort?: string;
  maxTokens?: number;
  temperature?: number;
  extraBody?: JsonObject[];
  /** Nobody is watching, and one piece of JSON is quicker to read than a stream. */
  unstreamed?: boolean;
}

/** What one model on one host wants of a request. Its profile gives a start, and its refusals teach the rest. */
export interface Dialect {
  /** Absent until it is chosen or learnt, and chat meanwhile. */
  protocol?: ProtocolName;
  maxTokensField?: "max_completion_tokens";
  refusedFields?: string[];
  needsReplyAfterResults?: boolean;
  /** It has refused to enforce the answer's schema. */
  noFormat?: boolean;
}

/** How one run's requests to one model are written. */
export interface WireSettings extends RequestOptions, Dialect {
  model: string;
  profile: HostProfile;
  sessionId: string;
  /** Messages whose stored reasoning the host has rejected. */
  stripped: WeakSet<Message>;
  /** The host has refused a request with images from tools. */
  noToolImages?: boolean;
  /** The model takes a PDF as it is. */
  readsFiles?: boolean;
}

/** Beside tools, many hosts would hold every reply to the schema, and no tool could be called. */
export const sendsFormat = ({ schema, tools }: ModelRequest, { noFormat }: WireSettings): boolean =>
  schema?.type === "object" && tools.length === 0 && !noFormat;

/** Reasoning goes back only to the model that wrote it. */
export const keptReasoning = (message: Message, { model, stripped }: WireSettings): Reasoning | undefined =>
  message.role === "assistant" && message.reasoning?.model === model && !stripped.has(message)
    ? message.reasoning
    : undefined;
