import type { JsonObject } from "./json.js";
import type { Attachment } from "./messages.js";

export interface ToolSpec {
  name: string;
  description: string;
  /** A JSON Schema for the arguments. */
  parameters: JsonObject;
}

export interface ToolResult {
  /** Masked, bounded and never empty. */
  content: string;
  failed: boolean;
  images?: Attachment[];
}

export interface Tool extends ToolSpec {
  /** A call that may change something runs alone; the others run side by side. */
  mutates: boolean;
  /** All that a built-in tool takes, which may be more than it advertises. Other tools judge extra arguments themselves. */
  accepted?: JsonObject;
  run(args: JsonObject, signal: AbortSignal): Promise<ToolResult>;
}

/** A tool of a library user's own. */
export interface CustomTool extends ToolSpec {
  /** False lets it run side by side with other reading calls, and under `plan`. The default is true. */
  mutates?: boolean;
  /** Text is the result as it is; anything else is sent as JSON. What it throws goes back to the model. */
  run(args: JsonObject, context: { signal: AbortSignal }): unknown;
}

/** A failure that goes back to the model. Its message says how to succeed on the next call. */
export class ToolError extends Error {}

/** A call that the user's rules forbid. The user hears of it too. */
export class Denial extends ToolError {}

export interface FinishedCall {
  tool: Tool;
  args: JsonObject;
  failed: boolean;
}
