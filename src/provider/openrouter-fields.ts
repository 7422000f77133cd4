import type { JsonObject } from "../core/json.js";
import { hasPdf } from "../core/messages.js";
import type { ModelRequest } from "../core/model.js";
import type { WireSettings } from "./protocol.js";

export const CACHE_MARK = { type: "ephemeral" };

/** What OpenRouter takes beside the protocol's own fields. */
export function openRouterFields(
  { model, sessionId, effort, readsFiles }: WireSettings,
  request: ModelRequest,
): JsonObject {
  // A router or a preset may choose Claude too.
  const mayBeClaude = /^~?anthropic\/|^openrouter\/auto|@preset\//.test(model);
  return {
    session_id: sessionId,
    reasoning: effort && { effort },
    cache_control: mayBeClaude && mayBeContinued(request) ? CACHE_MARK : undefined,
    plugins: [
      // For small windows this is on unless refused, and silently cuts the middle out of the prompt.
      { id: "context-compression", enabled: false },
      // For a model that cannot read a PDF itself, the default parser bills by the page.
      ...(hasPdf(request.messages) && !readsFiles ? [{ id: "file-parser", pdf: { engine: "cloudflare-ai" } }] : []),
    ],
  };
}

/** Writing to the cache costs extra, and pays only if another request reads it. */
export const mayBeContinued = ({ tools, messages }: ModelRequest): boolean => tools.length > 0 || messages.length > 1;
