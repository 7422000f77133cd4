import { isObject, type JsonObject, wellFormedJson } from "../core/json.js";
import type { Message } from "../core/messages.js";
import type { ModelRequest } from "../core/model.js";
import type { Protocol, WireSettings } from "./protocol.js";
import { placeToolImages } from "./tool-images.js";

/** A request as JSON text, with all that is the same for every protocol. */
export function requestBody(protocol: Protocol, request: ModelRequest, settings: WireSettings): string {
  const { temperature, refusedFields = [], extraBody = [], needsReplyAfterResults } = settings;
  const placed = placeToolImages(request.messages, settings);
  const messages = needsReplyAfterResults ? withRepliesAfterResults(placed) : placed;
  const body: JsonObject = { ...protocol.encode({ ...request, messages }, settings), temperature };
  for (const name of refusedFields) delete body[name];
  return wellFormedJson(extraBody.reduce(merge, body));
}

const withRepliesAfterResults = (messages: Message[]): Message[] =>
  messages.flatMap((message, index): Message[] =>
    message.role === "user" && messages[index - 1]?.role === "tool"
      ? [{ role: "assistant", content: "I have the results." }, message]
      : [message],
  );

/** Objects merge and lists join, so that the user's routing or plugin does not remove ours. */
function merge(ours: JsonObject, theirs: JsonObject): JsonObject {
  const merged = Object.entries(theirs).map(([name, value]): [string, unknown] => {
    const own = ours[name];
    if (isObject(own) && isObject(value)) return [name, merge(own, value)];
    return [name, Array.isArray(own) && Array.isArray(value) ? own.concat(value) : value];
  });
  return { ...ours, ...Object.fromEntries(merged) };
}
