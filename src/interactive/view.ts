import type { RunEvent } from "../core/events.js";
import type { JsonObject } from "../core/json.js";
import { oneLine } from "../core/text.js";
import type { Activity } from "../terminal/activity.js";
import { stderr } from "../terminal/output.js";
import { plain, red } from "../terminal/style.js";
import { EDITORS } from "../tools/builtin.js";
import { editDiff } from "./edit-diff.js";
import { clip } from "./markdown.js";
import { ReplyPrinter } from "./reply-printer.js";

/** The usual activity, with replies as Markdown and a diff for each edit. */
export class View {
  readonly reply = new ReplyPrinter();
  private readonly said = new Set<string>();
  private afterTools = false;
  private lastArgs: JsonObject = {};

  constructor(private readonly activity: Activity) {}

  onEvent(event: RunEvent): void {
    if (event.type === "text") {
      if (this.afterTools) this.activity.line("");
      this.afterTools = false;
      return this.reply.write(event.text);
    }
    if (event.type === "tool_result" || event.type === "start") this.afterTools = event.type === "tool_result";
    this.reply.end();
    // Each turn takes in the same instruction files again.
    if (event.type === "info" && this.said.size === this.said.add(event.message).size) return;
    if (event.type === "tool_call") this.lastArgs = event.args;
    if (event.type === "tool_result") for (const line of this.outcome(event)) this.activity.line(line);
    this.activity.onEvent(event);
  }

  private outcome({ name, content, is_error }: Extract<RunEvent, { type: "tool_result" }>): string[] {
    if (is_error) return [red(`  ${clip(oneLine(plain(content), 200), stderr.columns - 2)}`)];
    // An edit runs alone, so its call was the last.
    return EDITORS.some((tool) => tool.name === name) ? editDiff(this.lastArgs, stderr.columns) : [];
  }
}
