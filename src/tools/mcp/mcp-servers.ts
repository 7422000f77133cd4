import { existsSync } from "node:fs";
import { resolve } from "node:path";
import {
  Client,
  ProtocolError,
  SdkHttpError,
  StreamableHTTPClientTransport,
  type Transport,
} from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { version } from "../../../package.json";
import type { Env } from "../../config/env.js";
import type { Secrets } from "../../config/secrets.js";
import { abortable, timeLimit, within } from "../../core/abort.js";
import { messageOf, startError } from "../../core/endings.js";
import type { Emit } from "../../core/events.js";
import { asArray, asObject, asString } from "../../core/json.js";
import { oneLine, tail } from "../../core/text.js";
import type { Http } from "../../system/http.js";
import type { Processes } from "../../system/processes.js";
import type { ToolDefinition } from "../define.js";
import type { ServerConfig } from "./mcp-config.js";
import { type Call, mcpTool } from "./mcp-tool.js";

const CONNECT_MS = 30_000;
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
  private readonly warnings: string[] = [];
  private emit?: Emit;

  constructor(private readonly setup: McpSetup) {}

  /** Connects to all at once. Tools keep the order of the file, so that requests stay the same between runs. */
  async connect(servers: ServerConfig[], signal: AbortSignal): Promise<void> {
    const connected = servers.map(async (server) => ({ server, ...(await this.connectTo(server, signal)) }));
    for (const { server, client, tools } of await Promise.all(connected)) {
      const call = this.caller(server, client);
      for (const tool of tools.map(asObject)) {
        const name = this.uniqueName(`mcp__${server.name}__${asString(tool.name)}`);
        try {
          this.tools.push(mcpTool(name, tool, call));
        } catch (error) {
          this.warn(`Skipped the tool ${name}: ${oneLine(this.setup.secrets.mask(messageOf(error)), 200)}.`);
        }
      }
    }
  }

  /** Warnings go to the turn that is running. Between turns, they wait for the next. */
  reportTo(emit?: Emit): void {
    this.emit = emit;
    for (const message of this.warnings.splice(0)) this.warn(message);
  }

  private warn(message: string): void {
    if (this.emit) this.emit({ type: "warning", message });
    else this.warnings.push(message);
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

  private async connectTo(server: ServerConfig, signal: AbortSignal): Promise<{ client: Client; tools: unknown[] }> {
    const limit = timeLimit(signal, CONNECT_MS, () => new Error("no answer in 30 s"));
    const { secrets } = this.setup;
    let log = "";
    const lastWords = (): string => oneLine(tail(secrets.mask(log), 400), 400);
    const open = async (mode: "legacy" | "auto"): Promise<Client> => {
      const client = new Client({ name: "agent-loop", version }, { versionNegotiation: { mode } });
      const transport = this.transport(server, (text) => (log = tail(log + text, 20_000)));
      this.transports.push(transport);
      await abortable(client.connect(transport, { signal: limit.signal }), limit.signal);
      return client;
    };
    try {
      // Negotiating costs a request, or a second process, so it waits until a server refuses the older handshake.
      const client = await open("legacy").catch((error: unknown) => {
        if (!(error instanceof ProtocolError || error instanceof SdkHttpError)) throw error;
        return open("auto").catch(() => Promise.reject(error));
      });
      const tools = await listTools(client, limit.signal);
      client.onclose = () => this.warn(`The MCP server "${server.name}" has stopped. ${lastWords()}`.trim());
      return { client, tools };
    } catch (error) {
      const cause = oneLine(secrets.mask(messageOf(error)), 300);
      const reason = `The MCP server "${server.name}" did not connect: ${cause}. ${lastWords()}`.trim();
      throw startError("config", reason, "Check its entry in the --mcp-config file.");
    } finally {
      limit.release();
    }
  }

  /** Calls that meet the same expired session share its renewal. */
  private caller(server: ServerConfig, client: Client): Call {
    let current = Promise.resolve(client);
    return async (params, options) => {
      const used = current;
      try {
        return await (await used).callTool(params, options);
      } catch (error) {
        if (!client.transport?.sessionId || !refusesSession(error)) throw error;
        const renew = async (): Promise<Client> => (await this.connectTo(server, options.signal)).client;
        if (current === used) current = renew().catch(() => used);
        return (await current).callTool(params, options);
      }
    };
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
    const cwd = resolve(workspace, server.cwd);
    if (!existsSync(cwd)) throw new Error(`its cwd, ${cwd}, does not exist`);
    const transport = new StdioClientTransport({ ...server, env: marked, cwd, stderr: "pipe" });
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

/** The server turned the request away unread, so it is safe to repeat. The protocol says 404; many servers say 400. */
const refusesSession = (error: unknown): boolean =>
  error instanceof SdkHttpError && (error.status === 404 || (error.status === 400 && /session/i.test(error.message)));

/** The client refuses a whole list if one tool is malformed, so the tools are taken out before it reads each page. */
async function listTools(client: Client, signal: AbortSignal): Promise<unknown[]> {
  const { transport } = client;
  if (!transport || !client.getServerCapabilities()?.tools) return [];
  const { onmessage } = transport;
  const pages: unknown[][] = [];
  transport.onmessage = (message, extra) => {
    if ("result" in message) pages.push(asArray(message.result.tools).splice(0));
    onmessage?.(message, extra);
  };
  await client.listTools(undefined, { signal });
  transport.onmessage = onmessage;
  return pages.flat();
}
