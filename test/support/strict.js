const wellFormed = (value) =>
  typeof value === "string" ? value.isWellFormed() : Object.values(value ?? {}).every(wellFormed);

const textOf = ({ content }) => (Array.isArray(content) ? content.map((part) => part.text).join("") : (content ?? ""));

/** Why a strict provider would refuse this request, if it would. */
export function faultIn(body) {
  if (!wellFormed(body)) return "half a surrogate pair";
  if (body.tools?.length === 0 || (body.tool_choice && !body.tools)) return "no tools to choose from";
  if (body.messages.at(-1).role === "assistant") return "the last message is the assistant's";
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
