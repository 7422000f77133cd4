import { isDeepStrictEqual } from "node:util";
import type { CallToolRequest, CallToolResult, Tool } from "@modelcontextprotocol/client";
import { asObject, asString, type JsonObject, parseJson } from "../../core/json.js";
import type { Attachment } from "../../core/messages.js";
import type { ToolDefinition } from "../define.js";
import { hostSchema } from "./mcp-schema.js";

const CALL_MS = 600_000;

type CallOptions = { signal: AbortSignal; timeout: number; toolDefinition: Tool };
export type Call = (params: CallToolRequest["params"], options: CallOptions) => Promise<CallToolResult>;

/** One entry of a server's list as a tool. Throws if it cannot be used. */
export function mcpTool(name: string, listed: JsonObject, call: Call): ToolDefinition {
  const tool = { name: asString(listed.name), inputSchema: asObject(listed.inputSchema) } as Tool;
  if (!tool.name) throw new Error("it has no name");
  return {
    name,
    description: asString(listed.description),
    parameters: hostSchema(tool.inputSchema),
    mutates: asObject(listed.annotations).readOnlyHint !== true,
    async run(args, _, signal) {
      const result = await call(
        { name: tool.name, arguments: args },
        { signal, timeout: CALL_MS, toolDefinition: tool },
      );
      const images = result.content.flatMap((part) => imageIn(part, name) ?? []);
      return { text: (result.isError ? "ERROR: " : "") + textOf(result), failed: result.isError, images };
    },
  };
}

/** Only the formats that hosts take. */
function imageIn(part: CallToolResult["content"][number], name = ""): Attachment | undefined {
  const { mimeType: type = "" } = part.type === "resource" ? part.resource : part.type === "image" ? part : {};
  const data = part.type === "resource" ? "blob" in part.resource && part.resource.blob : "data" in part && part.data;
  return data && /^image\/(png|jpeg|gif|webp)$/.test(type) ? { name, type, data } : undefined;
}

function textOf({ content, structuredContent }: CallToolResult): string {
  const parts = content.map((part) => {
    if (part.type === "text") return part.text;
    if (imageIn(part)) return "[image]";
    if (part.type === "resource_link") return `${part.name}: ${part.uri}`;
    return part.type === "resource" && "text" in part.resource
      ? part.resource.text
      : `[${part.type} omitted: you cannot be shown this format]`;
  });
  // Some servers wrap a value that is no object as {result}.
  const said = parts.flatMap((text) => [text, parseJson(text)]).flatMap((value) => [value, { result: value }]);
  const isSaid = structuredContent == null || said.some((value) => isDeepStrictEqual(value, structuredContent));
  return (isSaid ? parts : [...parts, JSON.stringify(structuredContent)]).join("\n");
}
