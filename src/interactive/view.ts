import type { RunEvent } from "../core/events.js";
import type { JsonObject } from "../core/json.js";
import type { Activity } from "../terminal/activity.js";
import { stderr } from "../terminal/output.js";
import { EDITORS } from "../tools/builtin.js";
import { editDiff } from "./diff.js";
import { ReplyPrinter } from "./reply.js";

/** The usual activity, with replies as Markdown and a diff for each edit. */
export class View {
  readonly reply = new ReplyPrinter();
  private readonly said = new Set<string>();
  private lastArgs: JsonObject = {};

  constructor(private readonly activity: Activity) {}

  onEvent(event: RunEvent): void {
    if (event.type === "text") {
      this.activity.pause();
      return this.reply.write(event.text);
    }
    this.reply.end();
    // Each turn takes in the same instruction files again.
    if (event.type === "info" && this.said.size === this.said.add(event.message).size) return;
    if (event.type === "tool_call") this.lastArgs = event.args;
    // An edit runs alone, so its call was the last.
    if (event.type === "tool_result" && !event.is_error && EDITORS.some(({ name }) => name === event.name)) {
      this.activity.pause();
      for (const line of editDiff(this.lastArgs, stderr.columns)) stderr.write(`${line}\n`);
    }
    this.activity.onEvent(event);
  }
}
