import type { Env } from "../config/env.js";
import type { Secrets } from "../config/secrets.js";
import { messageOf, RunError } from "../core/endings.js";
import type { Emit } from "../core/events.js";
import type { JsonObject } from "../core/json.js";
import type { Message } from "../core/messages.js";
import type { Skill } from "../core/skills.js";
import { Denial, type Tool, ToolError } from "../core/tools.js";
import type { Changes } from "../changes/changes.js";
import type { Http } from "../system/http.js";
import type { Processes } from "../system/processes.js";
import type { Sandbox } from "../system/sandbox.js";
import type { Shell } from "../system/shell.js";
import type { Temp } from "../system/temp.js";
import type { Boundary } from "./boundary.js";
import type { AllowPattern } from "./shell/allow.js";
import { type Limits, type Output, truncate } from "./truncate.js";

/** What a run lends to its tools. */
export interface ToolContext {
  /** The files that the model has seen in this conversation: a mark of each one's state then, by real path. */
  seenFiles: Map<string, string>;
  workspace: string;
  /** The environment that programs get. */
  env: Env;
  boundary: Boundary;
  /** Whether the model is also offered a shell. */
  hasShell: boolean;
  shell: Shell;
  /** When present, the only commands that the model may run. */
  allowed?: AllowPattern[];
  sandbox?: Sandbox;
  processes: Processes;
  temp: Temp;
  http: Http;
  secrets: Secrets;
  limits: Limits;
  emit: Emit;
  /** The conversation as the model will next see it. */
  messages: () => readonly Message[];
  skills: Skill[];
  tavilyBaseUrl: string;
  tavilyKey?: string;
  /** Present when the turn follows what changes on disk. */
  changes?: Changes;
}

/** The keywords that every host accepts. */
type Schema = { description?: string } & (
  { type: "string" | "integer" | "boolean" } | { type: "array"; items: Schema } | ObjectSchema
);
type ObjectSchema = { type: "object"; properties: Record<string, Schema>; required?: readonly string[] };

type RequiredKeys<S> = S extends { required: readonly (infer Key)[] } ? Key : never;
type Infer<S> = S extends { properties: infer P }
  ? { [K in keyof P & RequiredKeys<S>]: Infer<P[K]> } & { [K in keyof P]?: Infer<P[K]> }
  : S extends { items: infer Item }
    ? Infer<Item>[]
    : S extends { type: infer Name extends keyof Scalars }
      ? Scalars[Name]
      : never;
type Scalars = { string: string; integer: number; boolean: boolean };

export interface ToolDefinition<Parameters = JsonObject, Args = JsonObject> {
  name: string;
  description: string;
  parameters: Parameters;
  accepted?: JsonObject;
  mutates: boolean;
  /** Which size limit its results get; the default is `other`. */
  limit?: keyof Limits;
  run(args: Args, context: ToolContext, signal: AbortSignal): Promise<string | Output>;
}

/**
 * One schema gives a tool its argument type, and the loop what it needs to repair and check a call. The `unlisted`
 * parameters are honoured but not advertised, so they cost no tokens.
 */
export function defineTool<const S extends ObjectSchema>(
  definition: ToolDefinition<S, Infer<S>> & { unlisted?: (keyof S["properties"])[] },
): ToolDefinition {
  const { parameters, unlisted = [] } = definition;
  const listed = Object.entries(parameters.properties).filter(([name]) => !unlisted.includes(name));
  return { ...definition, parameters: { ...parameters, properties: Object.fromEntries(listed) }, accepted: parameters };
}

/** Every tool reaches the loop through here, so no result escapes masking and truncation. */
export function bindTool(definition: ToolDefinition, context: ToolContext): Tool {
  const { name, description, parameters, accepted, mutates, limit = "other" } = definition;
  const run: Tool["run"] = async (args, signal) => {
    let output: Output;
    try {
      refuseMasks(args, context.secrets);
      const result = await definition.run(args, context, signal);
      output = typeof result === "string" ? { text: result } : result;
    } catch (error) {
      signal.throwIfAborted();
      if (error instanceof RunError) throw error;
      if (error instanceof Denial) reportDenial(name, error, context);
      output = { text: `ERROR: ${messageOf(error)}`, failed: true };
    }
    return {
      content: truncate(output, context.limits[limit], context),
      failed: output.failed ?? false,
      images: output.images,
    };
  };
  const { changes } = context;
  const tool = { name, description, parameters, accepted, mutates, run };
  if (!mutates || !changes) return tool;
  return { ...tool, run: (args, signal) => changes.during(() => run(args, signal), signal) };
}

function reportDenial(tool: string, denial: Denial, { emit, secrets }: ToolContext): void {
  const reason = secrets.mask(denial.message);
  emit({ type: "denied", tool, reason });
  emit({ type: "warning", message: `Refused ${tool}: ${reason}` });
}

/** Written back, a mask would replace the real secret in a file. */
function refuseMasks(args: JsonObject, secrets: Secrets): void {
  const mask = secrets.findMask(JSON.stringify(args));
  if (mask === undefined) return;
  throw new ToolError(
    `Not run: ${mask} is a mask for a secret, not the real text. Edit around it and leave that part as it is.`,
  );
}
