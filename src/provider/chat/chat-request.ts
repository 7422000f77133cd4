import { basename } from "node:path";
import { asArray, asObject, type JsonObject, wellFormedJson } from "../../core/json.js";
import { type AssistantMessage, type Attachment, isPdf, type Message, type Reasoning } from "../../core/messages.js";
import type { ModelRequest } from "../../core/model.js";
import { CACHE_MARK, mayBeContinued } from "../openrouter-fields.js";
import { keptReasoning, sendsFormat, type WireSettings } from "../protocol.js";

export function chatRequest(request: ModelRequest, settings: WireSettings): JsonObject {
  const { model, profile, maxTokens, maxTokensField = "max_tokens" } = settings;
  const tools = request.tools.map(({ name, description, parameters }) => ({
    type: "function",
    function: { name, description, parameters },
  }));
  // DeepSeek wants the field on every reply, once it has sent it on one.
  const thinks = request.messages.some(
    (message) => keptReasoning(message, settings)?.fields.reasoning_content !== undefined,
  );
  const messages = [
    { role: "system", content: request.system },
    ...request.messages.map((message) => wireMessage(message, settings, thinks)),
  ];
  return {
    model,
    stream: true,
    [maxTokensField]: maxTokens,
    ...(!profile.openRouterApi && openAiFields(settings)),
    response_format: sendsFormat(request, settings)
      ? { type: "json_schema", json_schema: { name: "answer", schema: request.schema } }
      : undefined,
    ...(tools.length > 0 && { tools, tool_choice: request.toolsOff ? "none" : undefined }),
    messages:
      profile.openRouterApi && cachesByBlock(model) && mayBeContinued(request) ? markBlocks(messages) : messages,
  };
}

const openAiFields = ({ effort }: WireSettings): JsonObject => ({
  stream_options: { include_usage: true },
  reasoning_effort: effort === "default" ? undefined : effort,
});

function wireMessage(message: Message, settings: WireSettings, thinks: boolean): JsonObject {
  if (message.role === "assistant") {
    return {
      ...(thinks && { reasoning_content: "" }),
      ...wireReply(message, keptReasoning(message, settings), settings.profile.reasoningFields),
    };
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

function wireReply(message: AssistantMessage, reasoning: Reasoning | undefined, wanted: string[]): JsonObject {
  return {
    role: "assistant",
    content: message.content ?? "",
    tool_calls: message.toolCalls?.map(({ id, name, args, reasoning: own }) => ({
      id,
      type: "function",
      function: { name, arguments: wellFormedJson(args) },
      ...(reasoning && own),
    })),
    ...Object.fromEntries(
      wanted.map((name) => [name, reasoning?.fields[name]] as const).filter(([, value]) => value !== undefined),
    ),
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
