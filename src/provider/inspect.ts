import type { ModelRequest, Reply } from "../core/model.js";
import { estimateTokens } from "../core/text.js";
import { HostFailure, RETRY } from "./failure.js";
import type { Finish } from "./reply-builder.js";

const SMALLEST_WINDOW = 2048;

/** The failure in a reply that arrived whole but holds nothing to go on with. */
export function emptiness({ text, calls, cut }: Reply, finish: Finish | undefined): HostFailure | undefined {
  if (cut || calls.length > 0) return undefined;
  if (text.trim() === "") return new HostFailure("empty_reply", "The model's reply was empty.", RETRY);
  // A call that leaked into the text is recovered later.
  if (finish !== "calls" || text.includes("tool_call>")) return undefined;
  return new HostFailure("empty_reply", "The reply announced a tool call and held none.", RETRY);
}

/** Ollama drops the start of a prompt that is too long, and says so only in its count. */
export function cutPromptWarning({ messages }: ModelRequest, { promptTokens }: Reply): string | undefined {
  const sent = messages.reduce((sum, { content = "" }) => sum + estimateTokens(content), 0);
  if (promptTokens === 0 || sent <= SMALLEST_WINDOW || promptTokens >= sent * 0.6) return undefined;
  return (
    `The host counted ${promptTokens} of about ${sent} prompt tokens, so it has probably cut the prompt. ` +
    "Raise its context setting (OLLAMA_CONTEXT_LENGTH for Ollama), or set AGENT_LOOP_MAX_CONTEXT_TOKENS to match it."
  );
}
