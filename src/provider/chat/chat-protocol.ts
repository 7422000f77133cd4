import type { Protocol } from "../protocol.js";
import { ChatReply } from "./chat-reply.js";
import { chatRequest } from "./chat-request.js";

/** OpenAI's chat completions, which nearly every host speaks. */
export const chatProtocol: Protocol = {
  path: "chat/completions",
  encode: chatRequest,
  decoder: (settings) => new ChatReply(settings),
};
