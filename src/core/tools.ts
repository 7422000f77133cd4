import type { JsonObject } from "./json.js";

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
}

export interface Tool extends ToolSpec {
  /** A call that may change something runs alone; the others run side by side. */
  mutates: boolean;
  run(args: JsonObject, signal: AbortSignal): Promise<ToolResult>;
}

/** A failure that goes back to the model. Its message says how to succeed on the next call. */
export class ToolError extends Error {}
