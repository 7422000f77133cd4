import { isObject, type JsonObject, wellFormedJson } from "../core/json.js";
import type { Message } from "../core/messages.js";
import type { ModelRequest } from "../core/model.js";
import { openRouterFields } from "./openrouter-fields.js";
import type { Protocol, WireSettings } from "./protocol.js";
import { placeToolImages } from "./tool-images.js";

/** A request as JSON text, with all that is the same for every protocol. */
export function requestBody(protocol: Protocol, request: ModelRequest, settings: WireSettings): string {
  const { temperature, refusedFields = [], extraBody = [], needsReplyAfterResults } = settings;
  const placed = placeToolImages(request.messages, settings);
  const joined = settings.profile.joinsUserTurns ? joinUserTurns(placed) : placed;
  const messages = needsReplyAfterResults ? withRepliesAfterResults(joined) : joined;
  const routing = settings.profile.openRouterApi ? openRouterFields(settings, request) : {};
  const body: JsonObject = Object.assign(routing, { temperature }, protocol.encode({ ...request, messages }, settings));
  if (settings.unstreamed) Object.assign(body, { stream: false, stream_options: undefined });
  for (const name of refusedFields) body[name] = undefined;
  return wellFormedJson(extraBody.reduce(merge, body));
}

const withRepliesAfterResults = (messages: Message[]): Message[] =>
  messages.flatMap((message, index): Message[] =>
    message.role === "user" && messages[index - 1]?.role === "tool"
      ? [{ role: "assistant", content: "I have the results." }, message]
      : [message],
  );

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

/** Objects merge and lists join, so that the user's routing or plugin does not remove ours. */
function merge(ours: JsonObject, theirs: JsonObject): JsonObject {
  const merged = Object.entries(theirs).map(([name, value]): [string, unknown] => {
    const own = ours[name];
    if (isObject(own) && isObject(value)) return [name, merge(own, value)];
    return [name, Array.isArray(own) && Array.isArray(value) ? own.concat(value) : value];
  });
  return { ...ours, ...Object.fromEntries(merged) };
}
