import type { HostProfile } from "../config/profiles.js";
import type { Message } from "../core/messages.js";
import type { ModelRequest } from "../core/model.js";
import type { ReplyBuilder } from "./reply-builder.js";

/** A wire format. Retries, fallback and the reading of streams know nothing more of one than this. */
export interface Protocol {
  /** Below the base URL. */
  path: string;
  encode(request: ModelRequest, settings: WireSettings): string;
  /** A builder for the reply to one request. */
  decoder(settings: WireSettings): ReplyBuilder;
}

/** How requests are written. A refusal can change some of it for the rest of the run. */
export interface WireSettings {
  model: string;
  profile: HostProfile;
  sessionId: string;
  effort?: string;
  maxTokens?: number;
  maxTokensField: "max_tokens" | "max_completion_tokens";
  /** Messages whose stored reasoning the host has rejected. */
  stripped: WeakSet<Message>;
  /** The host has refused to enforce the answer's schema. */
  noFormat?: boolean;
  /** The host has refused a request with images from tools. */
  noToolImages?: boolean;
}

/** Beside tools, many hosts would hold every reply to the schema, and no tool could be called. */
export const sendsFormat = ({ schema, tools }: ModelRequest, { noFormat }: WireSettings): boolean =>
  schema?.type === "object" && tools.length === 0 && !noFormat;
