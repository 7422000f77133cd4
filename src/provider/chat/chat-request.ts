import { basename } from "node:path";
import { asArray, asObject, type JsonObject } from "../../core/json.js";
import type { AssistantMessage, Attachment, Message, Reasoning } from "../../core/messages.js";
import type { ModelRequest } from "../../core/model.js";
import { sendsFormat, type WireSettings } from "../protocol.js";
import { placeToolImages } from "../tool-images.js";

const CACHE_MARK = { type: "ephemeral" };

export function requestBody(request: ModelRequest, settings: WireSettings): string {
  const { model, profile, maxTokens, maxTokensField } = settings;
  const tools = request.tools.map(({ name, description, parameters }) => ({
    type: "function",
    function: { name, description, parameters },
  }));
  // DeepSeek wants the field on every reply, once it has sent it on one.
  const thinks = request.messages.some(
    (message) => keptReasoning(message, settings)?.fields.reasoning_content !== undefined,
  );
  const history = placeToolImages(request.messages, settings);
  const messages = [
    { role: "system", content: request.system },
    ...(profile.joinsUserTurns ? joinUserTurns(history) : history).map((message) =>
      wireMessage(message, settings, thinks),
    ),
  ];
  return stringify({
    model,
    stream: true,
    [maxTokensField]: maxTokens,
    ...(profile.openRouterApi ? openRouterFields(settings, request) : openAiFields(settings)),
    response_format: sendsFormat(request, settings)
      ? { type: "json_schema", json_schema: { name: "answer", schema: request.schema } }
      : undefined,
    ...(tools.length > 0 && { tools, tool_choice: request.toolsOff ? "none" : undefined }),
    messages: profile.openRouterApi && cachesByBlock(model) ? markBlocks(messages) : messages,
  });
}

/** Strict hosts refuse half a surrogate pair, even an escaped one. */
const stringify = (value: unknown): string =>
  JSON.stringify(value, (_, item: unknown) => (typeof item === "string" ? item.toWellFormed() : item));

const openRouterFields = ({ model, sessionId, effort }: WireSettings, { messages }: ModelRequest): JsonObject => ({
  session_id: sessionId,
  reasoning: effort && { effort },
  cache_control: /^~?anthropic\//.test(model) ? CACHE_MARK : undefined,
  plugins: [
    // For small windows this is on unless refused, and silently cuts the middle out of the prompt.
    { id: "context-compression", enabled: false },
    // The default PDF parser bills by the page.
    ...(messages.some(hasPdf) ? [{ id: "file-parser", pdf: { engine: "cloudflare-ai" } }] : []),
  ],
});

const isPdf = ({ type }: Attachment): boolean => type === "application/pdf";
const hasPdf = (message: Message): boolean => message.role === "user" && (message.attachments ?? []).some(isPdf);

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
    else {
      joined.splice(-1, 1, {
        role: "user",
        content: `${last.content}\n\n${message.content}`,
        attachments: [last, message].flatMap((each) => each.attachments ?? []),
      });
    }
  }
  return joined;
}

/** Reasoning goes back only to the model that wrote it. */
const keptReasoning = (message: Message, { model, stripped }: WireSettings): Reasoning | undefined =>
  message.role === "assistant" && message.reasoning?.model === model && !stripped.has(message)
    ? message.reasoning
    : undefined;

function wireMessage(message: Message, settings: WireSettings, thinks: boolean): JsonObject {
  if (message.role === "assistant") {
    return { ...(thinks && { reasoning_content: "" }), ...wireReply(message, keptReasoning(message, settings)) };
  }
  if (message.role === "tool") return { role: "tool", tool_call_id: message.toolCallId, content: message.content };
  const { content, attachments = [] } = message;
  return {
    role: "user",
    content: attachments.length > 0 ? [{ type: "text", text: content }, ...attachments.map(wirePart)] : content,
  };
}

function wirePart(attachment: Attachment): JsonObject {
  const url = `data:${attachment.type};base64,${attachment.data}`;
  return isPdf(attachment)
    ? { type: "file", file: { filename: basename(attachment.name), file_data: url } }
    : { type: "image_url", image_url: { url } };
}

function wireReply(message: AssistantMessage, reasoning: Reasoning | undefined): JsonObject {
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
