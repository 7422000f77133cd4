import type { Message } from "../core/messages.js";

/** The conversation as the model will next see it. */
export class History {
  readonly messages: Message[] = [];
  readonly callIds = new Set<string>();

  add(message: Message): void {
    this.messages.push(message);
  }
}
