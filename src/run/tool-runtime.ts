import { join } from "node:path";
import { type Env, stateDir } from "../config/env.js";
import { isFile } from "../config/files.js";
import { authFiles, KEY_VARIABLES } from "../config/keys.js";
import { isSecret } from "../config/secrets.js";
import { Processes } from "../system/processes.js";
import type { Sandbox } from "../system/sandbox.js";
import { Shell } from "../system/shell.js";
import { Temp } from "../system/temp.js";
import { parseMcpConfig } from "../tools/mcp/mcp-config.js";
import type { McpServers } from "../tools/mcp/mcp-servers.js";
import { type Limits, readLimits } from "../tools/truncate.js";
import { readNamedText } from "../system/input.js";
import type { RunOptions } from "./options.js";
import { type Place, realFolder } from "./place.js";

const without = (env: Env, drop: (name: string, value?: string) => boolean): Env =>
  Object.fromEntries(Object.entries(env).filter(([name, value]) => !drop(name, value)));

/** What a conversation's tools work with, and all that has to be cleared away after it. */
export class Workbench {
  readonly processes = new Processes();
  /** Real paths of the workspace and each `--add-dir`. */
  readonly roots: string[];
  readonly temp: Temp;
  readonly limits: Limits;
  /** The environment that programs get. */
  env: Env;
  sandbox?: Sandbox;
  mcp?: McpServers;
  private shell?: Shell;

  constructor(
    private readonly place: Place,
    private readonly options: RunOptions,
  ) {
    const { workspace, env } = place;
    this.env = without(env, (name) => KEY_VARIABLES.includes(name));
    this.roots = [workspace, ...(options.addDir ?? []).map((folder) => realFolder(folder, "--add-dir", workspace))];
    this.temp = new Temp(env);
    this.limits = readLimits(env);
  }

  /** Starts, once, whatever the options ask for, and gives the shell. */
  async prepare(signal: AbortSignal): Promise<Shell> {
    if (this.shell) return this.shell;
    const { options, processes, temp, limits } = this;
    // MCP servers come first: they run outside the sandbox, with the whole environment.
    if (options.mcpConfig !== undefined) await this.connect(options.mcpConfig, signal);
    if (options.sandbox) await this.confine(signal);
    const shown = Math.max(limits.large.size, limits.other.size * 3);
    return (this.shell = new Shell({
      workspace: this.place.workspace,
      env: this.env,
      sandbox: this.sandbox,
      processes,
      temp,
      shown,
    }));
  }

  async close(): Promise<void> {
    await Promise.all([this.mcp?.close(), this.processes.stopAll()]);
    this.shell?.close();
    this.temp.remove();
  }

  private async connect(config: string, signal: AbortSignal): Promise<void> {
    const { workspace, env, http, secrets } = this.place;
    const servers = parseMcpConfig(config, await readNamedText(config, workspace, signal), env);
    const { McpServers } = await import("../tools/mcp/mcp-servers.js");
    this.mcp = new McpServers({ workspace, env: this.env, processes: this.processes, http, secrets });
    await this.mcp.connect(servers, signal);
  }

  private async confine(signal: AbortSignal): Promise<void> {
    const { Sandbox } = await import("../system/sandbox.js");
    const { workspace, env } = this.place;
    // The second is the one that agent.sh loads.
    const dotenvs = [join(workspace, ".env"), join(import.meta.dirname, "..", ".env")].filter(isFile);
    const hidden = [...authFiles(workspace, env), stateDir(env)];
    this.sandbox = new Sandbox({
      roots: this.roots,
      hidden,
      blank: dotenvs,
      temp: this.temp,
      path: env.PATH ?? "/usr/bin:/bin",
    });
    this.env = { ...without(this.env, isSecret), PATH: this.sandbox.trustedPath };
    await this.sandbox.probe(this.processes, signal);
  }
}
