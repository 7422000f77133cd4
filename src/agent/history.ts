import type { Emit } from "../core/events.js";
import { callsOf, type Message } from "../core/messages.js";

const INTERRUPTED = "ERROR: interrupted. This call may or may not have run; check before you repeat it.";

/** The conversation as the model will next see it. Every change is announced, so that it can be saved. */
export class History {
  readonly callIds: Set<string>;

  constructor(
    public messages: Message[],
    private readonly emit: Emit,
  ) {
    this.callIds = new Set(messages.flatMap(callsOf).map(({ id }) => id));
  }

  add(message: Message): void {
    this.messages.push(message);
    this.emit({ type: "message", message });
  }

  replace(messages: Message[]): void {
    this.messages = messages;
    this.emit({ type: "context", messages });
  }

  /** Gives a result to each call that an interruption or a kill left without one. */
  closeOpenCalls(): void {
    const index = this.messages.findLastIndex(({ role }) => role !== "tool");
    for (const { id, name } of callsOf(this.messages[index]).slice(this.messages.length - index - 1)) {
      this.add({ role: "tool", toolCallId: id, name, content: INTERRUPTED });
    }
  }
}
