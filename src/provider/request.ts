import { asArray, asObject, type JsonObject } from "../core/json.js";
import type { AssistantMessage, Message } from "../core/messages.js";
import type { ModelRequest } from "../core/model.js";

/** How requests are written. A refusal can change some of it for the rest of the run. */
export interface WireSettings {
  model: string;
  openRouter: boolean;
  sessionId: string;
  effort?: string;
  maxTokens?: number;
  maxTokensField: "max_tokens" | "max_completion_tokens";
  /** Messages whose stored reasoning the host has rejected. */
  stripped: WeakSet<Message>;
}

const CACHE_MARK = { type: "ephemeral" };

export function requestBody(request: ModelRequest, settings: WireSettings): string {
  const { model, maxTokens, maxTokensField } = settings;
  const tools = request.tools.map(({ name, description, parameters }) => ({
    type: "function",
    function: { name, description, parameters },
  }));
  const messages = [
    { role: "system", content: request.system },
    ...(settings.openRouter ? request.messages : joinUserTurns(request.messages)).map((message) =>
      wireMessage(message, settings),
    ),
  ];
  return stringify({
    model,
    stream: true,
    [maxTokensField]: maxTokens,
    ...(settings.openRouter ? openRouterFields(settings) : openAiFields(settings)),
    ...(tools.length > 0 && { tools, tool_choice: request.toolsOff ? "none" : undefined }),
    messages: settings.openRouter && cachesByBlock(model) ? markBlocks(messages) : messages,
  });
}

/** Strict hosts refuse half a surrogate pair, even an escaped one. */
const stringify = (value: unknown): string =>
  JSON.stringify(value, (_, item: unknown) => (typeof item === "string" ? item.toWellFormed() : item));

const openRouterFields = ({ model, sessionId, effort }: WireSettings): JsonObject => ({
  session_id: sessionId,
  reasoning: effort && { effort },
  cache_control: /^~?anthropic\//.test(model) ? CACHE_MARK : undefined,
  // For small windows this is on unless refused, and silently cuts the middle out of the prompt.
  plugins: [{ id: "context-compression", enabled: false }],
});

const openAiFields = ({ effort }: WireSettings): JsonObject => ({
  stream_options: { include_usage: true },
  reasoning_effort: effort,
});

/** Many local chat templates refuse two user messages in a row. */
function joinUserTurns(messages: readonly Message[]): Message[] {
  const joined: Message[] = [];
  for (const message of messages) {
    const last = joined.at(-1);
    if (last?.role !== "user" || message.role !== "user") joined.push(message);
    else joined.splice(-1, 1, { role: "user", content: `${last.content}\n\n${message.content}` });
  }
  return joined;
}

function wireMessage(message: Message, settings: WireSettings): JsonObject {
  if (message.role === "assistant") return wireReply(message, settings);
  if (message.role === "tool") return { role: "tool", tool_call_id: message.toolCallId, content: message.content };
  return { role: "user", content: message.content };
}

function wireReply(message: AssistantMessage, { model, stripped }: WireSettings): JsonObject {
  const reasoning = message.reasoning?.model === model && !stripped.has(message) ? message.reasoning : undefined;
  return {
    role: "assistant",
    content: message.content ?? "",
    tool_calls: message.toolCalls?.map(({ id, name, args, reasoning: own }) => ({
      id,
      type: "function",
      function: { name, arguments: stringify(args) },
      ...(reasoning && own),
    })),
    ...reasoning?.fields,
  };
}

/** The Qwen models that Alibaba serves cache only up to a marked block. */
const cachesByBlock = (model: string): boolean => /^qwen\/.*(plus|max|flash)/.test(model);

function markBlocks(messages: JsonObject[]): JsonObject[] {
  return messages.map((message, index) => {
    if (index > 0 && index < messages.length - 1) return message;
    const { content } = message;
    const [first, ...rest] = typeof content === "string" ? [{ type: "text", text: content }] : asArray(content);
    return { ...message, content: [{ ...asObject(first), cache_control: CACHE_MARK }, ...rest] };
  });
}
