import { createHash } from "node:crypto";
import { basename } from "node:path";
import { asArray, asObject, type JsonObject, wellFormedJson } from "../../core/json.js";
import { type AssistantMessage, type Attachment, callsOf, isPdf, type Message } from "../../core/messages.js";
import type { ModelRequest } from "../../core/model.js";
import { keptReasoning, type Protocol, sendsFormat, type WireSettings } from "../protocol.js";
import { ResponsesReply } from "./responses-reply.js";

/** OpenAI's Responses API, with nothing stored on the host. */
export const responsesProtocol: Protocol = { path: "responses", encode, decoder: (wire) => new ResponsesReply(wire) };

function encode(request: ModelRequest, settings: WireSettings): JsonObject {
  const { model, effort, maxTokens, sessionId } = settings;
  // Strict is the default here, and refuses a schema that has an optional property.
  const format = { type: "json_schema", name: "answer", schema: request.schema, strict: false };
  const tools = request.tools.map(({ name, description, parameters }) => ({ name, description, parameters }));
  return {
    model,
    stream: true,
    store: false,
    include: ["reasoning.encrypted_content"],
    prompt_cache_key: shortId(sessionId),
    max_output_tokens: maxTokens,
    reasoning: effort && effort !== "default" ? { effort } : undefined,
    text: sendsFormat(request, settings) ? { format } : undefined,
    tools: tools.length > 0 ? tools.map((tool) => ({ type: "function", ...tool, strict: false })) : undefined,
    tool_choice: tools.length > 0 && request.toolsOff ? "none" : undefined,
    instructions: request.system,
    input: request.messages.flatMap((message) => inputItems(message, settings)),
  };
}

/** This protocol takes ids of up to 64 characters, and a session may hold longer ones from another host. */
const shortId = (id: string): string => (id.length > 64 ? createHash("sha256").update(id).digest("hex") : id);

function inputItems(message: Message, settings: WireSettings): JsonObject[] {
  if (message.role === "assistant") return replyItems(message, settings);
  const { role, content: text } = message;
  if (role === "tool") return [{ type: "function_call_output", call_id: shortId(message.toolCallId), output: text }];
  const files = (message.attachments ?? []).map(inputPart);
  const content = files.length > 0 ? [{ type: "input_text", text }, ...files] : text;
  return [{ type: "message", role, content }];
}

function inputPart(attachment: Attachment): JsonObject {
  const url = `data:${attachment.type};base64,${attachment.data}`;
  return isPdf(attachment)
    ? { type: "input_file", filename: basename(attachment.name), file_data: url }
    : { type: "input_image", image_url: url, detail: "auto" };
}

/** The text and calls go back as they were repaired, each to its place among the reasoning. */
function replyItems(message: AssistantMessage, settings: WireSettings): JsonObject[] {
  const texts: JsonObject[] = message.content ? [{ type: "message", role: "assistant", content: message.content }] : [];
  const calls = callsOf(message).map(({ id, name, args }): JsonObject => {
    return { type: "function_call", call_id: shortId(id), name, arguments: wellFormedJson(args) };
  });
  const stored = asArray(keptReasoning(message, settings)?.fields.responses_items).map(asObject);
  const placed = stored.flatMap((item): JsonObject[] => {
    if (item.type === "reasoning") return [item];
    return (item.type === "message" ? texts : calls).splice(0, 1).map((own) => ({ ...item, ...own }));
  });
  const items = [...placed, ...texts, ...calls];
  // A host refuses reasoning that leads to nothing.
  return items.slice(0, items.findLastIndex(({ type }) => type !== "reasoning") + 1);
}
