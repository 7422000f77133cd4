import { StringDecoder } from "node:string_decoder";
import { createParser } from "eventsource-parser";
import { isObject, parseJson } from "../core/json.js";
import { EndlessBody, MAX_BODY_BYTES } from "../system/http-response.js";
import type { ReplyBuilder } from "./reply-builder.js";

/** Feeds the bytes of a server-sent event stream to a reply. */
export class EventStream {
  /** `[DONE]` has come. */
  done = false;
  private bytesSinceEvent = 0;
  private readonly decoder = new StringDecoder("utf8");
  private readonly parser = createParser({ onEvent: ({ data, event }) => this.onEvent(data, event) });

  constructor(private readonly reply: ReplyBuilder) {}

  write(bytes: Buffer): void {
    this.bytesSinceEvent += bytes.length;
    if (this.bytesSinceEvent > MAX_BODY_BYTES) throw new EndlessBody();
    this.parser.feed(this.decoder.write(bytes));
  }

  /** Some hosts leave out the blank line after their last event. */
  end(): void {
    this.parser.feed("\n\n");
  }

  private onEvent(data: string, event: string | undefined): void {
    this.bytesSinceEvent = 0;
    if (this.done || data.trim() === "") return;
    this.done = data.trim() === "[DONE]";
    if (this.done) return;
    const chunk = parseJson(data);
    if (event === "error") this.reply.error ??= isObject(chunk) ? (chunk.error ?? chunk) : data;
    else if (isObject(chunk)) this.reply.add(chunk);
    // Skipping a garbled chunk would leave a hole in the answer.
    else if (!event && !this.reply.finish) this.reply.error ??= "The stream held a chunk that is not JSON.";
  }
}
