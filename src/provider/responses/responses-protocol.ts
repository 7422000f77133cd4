export { chatProtocol as responsesProtocol } from "../chat/chat-protocol.js";
