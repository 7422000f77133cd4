import { type Attachment, type Message, note } from "../core/messages.js";
import type { WireSettings } from "./protocol.js";

const UNSEEN = "[You cannot see this result's image: the host refused it. Do not guess what it shows.]";

export const imagesOf = (message: Message): Attachment[] => (message.role === "tool" && message.images) || [];

/** Results hold only text and must stay together, so their images follow the last of them in a user message. */
export function placeToolImages(messages: readonly Message[], { noToolImages }: WireSettings): Message[] {
  const waiting: Attachment[] = [];
  return messages.flatMap((message, index) => {
    const images = imagesOf(message);
    if (noToolImages && images.length > 0) return { ...message, content: `${message.content}\n${UNSEEN}` };
    waiting.push(...images);
    if (waiting.length === 0 || messages[index + 1]?.role === "tool") return message;
    const names = waiting.map(({ name }) => name).join(", ");
    return [message, { ...note(`The images in the results above: ${names}`), attachments: waiting.splice(0) }];
  });
}
