import type { ErrorKind } from "../core/endings.js";

export const PROVIDER_NAMES = [
  "openrouter",
  "openai",
  "azure",
  "anthropic",
  "gemini",
  "groq",
  "mistral",
  "deepseek",
  "xai",
  "together",
  "cerebras",
  "ollama",
  "llamacpp",
  "vllm",
  "lmstudio",
] as const;
export type ProviderName = (typeof PROVIDER_NAMES)[number];
export type ProtocolName = "chat" | "responses";

/** How one kind of host differs from another. */
export interface HostProfile {
  /** Absent if each user has an address of their own. */
  baseUrl?: string;
  keyVariable: string;
  /** It works with no key. */
  keyIsOptional?: boolean;
  /** A header that carries the key, beside `Authorization`. */
  keyHeader?: string;
  headers?: Record<string, string>;
  /** The default is chat. */
  protocol?: ProtocolName;
  /** The default is `max_tokens`. */
  maxTokensField?: "max_completion_tokens";
  /** Optional fields of a request that it refuses. */
  refusedFields?: string[];
  /** It refuses a user message straight after a tool's result. */
  needsReplyAfterResults?: boolean;
  /** It has OpenRouter's additions: their request fields, free models and a quota. */
  openRouterApi?: boolean;
  /** It may drop part of a long prompt without saying so. */
  mayCutPrompts?: boolean;
  /** Its chat template may refuse two user messages in a row. */
  joinsUserTurns?: boolean;
  /** The fields of a reply's reasoning that it wants back, if it sent them. */
  reasoningFields: string[];
  /** What to try after a failure, where the general advice does not fit. */
  hints: Partial<Record<ErrorKind, string>>;
}

export const OPENROUTER: HostProfile = {
  baseUrl: "https://openrouter.ai/api/v1",
  keyVariable: "OPENROUTER_API_KEY",
  openRouterApi: true,
  reasoningFields: ["reasoning_details"],
  hints: {
    invalid_key: "Check OPENROUTER_API_KEY or auth.yaml against https://openrouter.ai/keys.",
    unknown_model: "Pick one from agent-loop --list-free-models or --list-models.",
    no_tool_support: "Pass a model that can call tools with -m.",
  },
};

/** What is assumed of a host that is known only by its address. */
export const OTHER_HOST: HostProfile = {
  keyVariable: "AGENT_LOOP_API_KEY",
  keyIsOptional: true,
  mayCutPrompts: true,
  joinsUserTurns: true,
  reasoningFields: ["reasoning_content", "reasoning"],
  hints: {},
};
