import type { ErrorKind } from "../core/endings.js";

/** How one kind of host differs from another. */
export interface HostProfile {
  keyVariable: string;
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
  keyVariable: "OPENROUTER_API_KEY",
  openRouterApi: true,
  reasoningFields: ["reasoning_details"],
  hints: {
    invalid_key: "Check OPENROUTER_API_KEY or auth.yaml against https://openrouter.ai/keys.",
    unknown_model: "Pick one from agent-loop --list-free-models or --list-models.",
    no_tool_support: "Pass a model that can call tools with -m.",
  },
};

export const OTHER_HOST: HostProfile = {
  keyVariable: "AGENT_LOOP_API_KEY",
  mayCutPrompts: true,
  joinsUserTurns: true,
  reasoningFields: ["reasoning_content"],
  hints: {},
};
