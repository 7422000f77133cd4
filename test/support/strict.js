const wellFormed = (value) =>
  typeof value === "string" ? value.isWellFormed() : Object.values(value ?? {}).every(wellFormed);

const textOf = ({ content }) => (Array.isArray(content) ? content.map((part) => part.text).join("") : (content ?? ""));

/** Why a strict provider would refuse this request, if it would. */
export function faultIn(body) {
  if (!wellFormed(body)) return "half a surrogate pair";
  if (body.tools?.length === 0 || (body.tool_choice && !body.tools)) return "no tools to choose from";
  if (body.messages.at(-1).role === "assistant") return "the last message is the assistant's";
  if (body.messages.some((message) => "responses_items" in message)) return "a field of the other protocol";
  const ids = new Set();
  let open = [];
  for (const message of body.messages) {
    if (textOf(message).trim() === "" && !message.tool_calls?.length) return `an empty ${message.role} message`;
    if (message.role === "tool") {
      if (open.shift() !== message.tool_call_id) return "a result that answers no call, or is out of order";
      continue;
    }
    if (open.length > 0) break;
    for (const { id, function: call } of message.tool_calls ?? []) {
      if (!id || ids.has(id)) return "a missing or repeated call id";
      if (!/^[\w-]{1,64}$/.test(call.name)) return "an invalid tool name";
      if (!isArguments(call.arguments)) return "invalid stored arguments";
      ids.add(id);
      open.push(id);
    }
  }
  return open.length > 0 ? "a call with no result" : undefined;
}

function isArguments(text) {
  try {
    const args = JSON.parse(text);
    return args.constructor === Object && wellFormed(args);
  } catch {
    return false;
  }
}

const RESPONSES_FIELDS =
  /^(model|input|instructions|stream|store|include|prompt_cache_key|max_output_tokens|reasoning|text|tools|tool_choice|temperature|top_p|metadata|service_tier)$/;
const ITEM_FIELDS = {
  message: /^(type|role|content|phase)$/,
  reasoning: /^(type|id|summary|content|encrypted_content)$/,
  function_call: /^(type|call_id|name|arguments)$/,
  function_call_output: /^(type|call_id|output)$/,
};
const PART_FIELDS = {
  input_text: ["text"],
  input_image: ["image_url", "detail"],
  input_file: ["filename", "file_data"],
};

/** What a strict Responses host that stores nothing would refuse, beyond the faults of the same request in chat's form. */
export function faultInResponses(body) {
  const unknown = Object.keys(body).find((name) => !RESPONSES_FIELDS.test(name));
  if (unknown) return `the parameter ${unknown}`;
  if (!wellFormed(body)) return "half a surrogate pair";
  if (body.store !== false) return "a response to be stored";
  if (body.reasoning?.effort === "default") return "an effort that does not exist";
  if (body.tools?.some((tool) => !tool.name || tool.strict !== false)) return "a tool that is nameless or strict";
  if (body.text && !(body.text.format.name && body.text.format.schema)) return "a format with no name or schema";
  return body.input.map((item, index) => faultInItem(item, body.input.slice(index + 1))).find(Boolean);
}

function faultInItem(item, later) {
  if (!Object.keys(item).every((name) => ITEM_FIELDS[item.type]?.test(name))) return `a stray field in a ${item.type}`;
  if (item.call_id?.length > 64) return "a call id that is too long";
  if (item.role === "user" && Array.isArray(item.content)) {
    if (!item.content.every((part) => PART_FIELDS[part.type]?.every((name) => name in part))) return "an invalid part";
  }
  if (item.type !== "reasoning") return undefined;
  if (!Array.isArray(item.summary)) return "reasoning with no summary";
  if (item.id && !item.encrypted_content) return "an item that was never stored";
  const next = later.find(({ type }) => type !== "reasoning");
  return next?.type === "function_call" || next?.role === "assistant" ? undefined : "reasoning that leads to nothing";
}
