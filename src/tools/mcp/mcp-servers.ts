import {
  type CallToolResult,
  Client,
  StreamableHTTPClientTransport,
  type Tool,
  type Transport,
} from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { version } from "../../../package.json";
import type { Env } from "../../config/env.js";
import type { Secrets } from "../../config/secrets.js";
import { abortable, timeLimit, within } from "../../core/abort.js";
import { messageOf, startError } from "../../core/endings.js";
import type { Attachment } from "../../core/messages.js";
import { oneLine, tail } from "../../core/text.js";
import type { Http } from "../../system/http.js";
import type { Processes } from "../../system/processes.js";
import type { ToolDefinition } from "../define.js";
import type { ServerConfig } from "./mcp-config.js";

const CONNECT_MS = 30_000;
const CALL_MS = 600_000;
const MAX_NAME = 64;

export interface McpSetup {
  workspace: string;
  env: Env;
  processes: Processes;
  http: Http;
  secrets: Secrets;
}

/** A conversation's MCP servers, and their tools. */
export class McpServers {
  readonly tools: ToolDefinition[] = [];
  private readonly transports: Transport[] = [];

  constructor(private readonly setup: McpSetup) {}

  /** Connects to all at once. Tools keep the order of the file, so that requests stay the same between runs. */
  async connect(servers: ServerConfig[], signal: AbortSignal): Promise<void> {
    const connected = await Promise.all(servers.map((server) => this.connectTo(server, signal)));
    for (const { name, client, tools } of connected) {
      for (const tool of tools) this.tools.push(adapt(this.uniqueName(`mcp__${name}__${tool.name}`), tool, client));
    }
  }

  async close(): Promise<void> {
    const close = async (transport: Transport): Promise<void> => {
      if (transport instanceof StreamableHTTPClientTransport) {
        await within(
          1000,
          transport.terminateSession().catch(() => {}),
        );
      }
      await transport.close();
    };
    await Promise.allSettled(this.transports.map(close));
  }

  private async connectTo(
    server: ServerConfig,
    signal: AbortSignal,
  ): Promise<{ name: string; client: Client; tools: Tool[] }> {
    const limit = timeLimit(signal, CONNECT_MS, () => new Error("no answer in 30 s"));
    const client = new Client({ name: "agent-loop", version });
    let log = "";
    try {
      const transport = this.transport(server, (text) => (log = tail(log + text, 20_000)));
      this.transports.push(transport);
      await abortable(client.connect(transport, { signal: limit.signal }), limit.signal);
      const { tools } = client.getServerCapabilities()?.tools
        ? await client.listTools(undefined, { signal: limit.signal })
        : { tools: [] };
      return { name: server.name, client, tools };
    } catch (error) {
      const [cause, lastWords] = [messageOf(error), log].map((text) => this.setup.secrets.mask(text));
      const reason = `The MCP server "${server.name}" did not connect: ${oneLine(`${cause}. ${tail(lastWords ?? "", 400)}`, 700)}`;
      throw startError("config", reason, "Check its entry in the --mcp-config file.");
    } finally {
      limit.release();
    }
  }

  private transport(server: ServerConfig, onLog: (text: string) => void): Transport {
    const { workspace, env, processes, http, secrets } = this.setup;
    if ("url" in server) {
      for (const [name, value] of Object.entries(server.headers)) {
        secrets.learn({ [/^authorization$/i.test(name) ? "MCP_TOKEN" : name]: value.replace(/^\w+ /, "") });
      }
      return new StreamableHTTPClientTransport(server.url, {
        requestInit: { headers: server.headers },
        fetch: http.fetch,
      });
    }
    secrets.learn(server.env);
    const marked = { ...(env as Record<string, string>), ...server.env, ...processes.mark() };
    const transport = new StdioClientTransport({ ...server, env: marked, cwd: workspace, stderr: "pipe" });
    transport.stderr?.on("data", (chunk) => onLog(String(chunk)));
    return transport;
  }

  /** Hosts take only short names of plain characters. */
  private uniqueName(wanted: string): string {
    const plain = wanted.replace(/[^\w-]/g, "_");
    let name = plain.slice(0, MAX_NAME);
    for (let n = 2; this.tools.some((tool) => tool.name === name); n++) name = `${plain.slice(0, MAX_NAME - 5)}_${n}`;
    return name;
  }
}

const adapt = (name: string, tool: Tool, client: Client): ToolDefinition => ({
  name,
  description: tool.description ?? "",
  // Gemini refuses the $schema keyword.
  parameters: { ...tool.inputSchema, $schema: undefined },
  mutates: tool.annotations?.readOnlyHint !== true,
  async run(args, _, signal) {
    const result = await client.callTool({ name: tool.name, arguments: args }, { signal, timeout: CALL_MS });
    const images = result.content.flatMap((part) => imageIn(part, name) ?? []);
    return { text: (result.isError ? "ERROR: " : "") + textOf(result), failed: result.isError, images };
  },
});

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
  return parts.length === 0 && structuredContent ? JSON.stringify(structuredContent) : parts.join("\n");
}
