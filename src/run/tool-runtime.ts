import { join } from "node:path";
import { projectEnv } from "../checks/project-env.js";
import type { Env } from "../config/env.js";
import { isFile } from "../config/files.js";
import { systemHome } from "../config/folders.js";
import { authFiles, KEY_VARIABLES } from "../config/keys.js";
import { isSecret } from "../config/secrets.js";
import type { Config } from "../options/resolve.js";
import type { Http } from "../system/http.js";
import { foldersFromRepoRoot } from "../system/paths.js";
import { Processes } from "../system/processes.js";
import type { Sandbox } from "../system/sandbox.js";
import { Shell } from "../system/shell.js";
import { Temp } from "../system/temp.js";
import type { McpServers } from "../tools/mcp/mcp-servers.js";
import { type Limits, outputLimits } from "../tools/truncate.js";

/** What a conversation's tools run on: processes, temporary files, the sandbox and MCP servers. */
export interface ToolRuntime {
  /** The environment that programs get. */
  env: Env;
  processes: Processes;
  temp: Temp;
  limits: Limits;
  shell: Shell;
  sandbox?: Sandbox;
  mcp?: McpServers;
  seenFiles: Map<string, string>;
  close(): Promise<void>;
}

const without = (env: Env, drop: (name: string, value?: string) => boolean): Env =>
  Object.fromEntries(Object.entries(env).filter(([name, value]) => !drop(name, value)));

/** With an `outer` runtime, its MCP servers are used and none is started. */
export async function startToolRuntime(
  config: Config,
  http: Http,
  signal: AbortSignal,
  outer?: ToolRuntime,
): Promise<ToolRuntime> {
  const { workspace, secrets } = config;
  const processes = new Processes();
  const temp = new Temp(config.folders.temp);
  const limits = outputLimits(config);
  const keyless = without(
    config.env,
    (name) => KEY_VARIABLES.includes(name) || name === config.host.profile.keyVariable,
  );
  let mcp: McpServers | undefined;
  let shell: Shell | undefined;
  const close = async (): Promise<void> => {
    await Promise.all([mcp?.close(), processes.stopAll()]);
    shell?.close();
    temp.remove();
  };
  try {
    if (config.mcpServers.length > 0 && !outer) {
      const { McpServers } = await import("../tools/mcp/mcp-servers.js");
      mcp = new McpServers({ workspace, env: keyless, processes, http, secrets });
      await mcp.connect(config.mcpServers, signal);
    }
    // Under --allow, a checkout must not be able to put its own program first on PATH.
    const project =
      config.toolset.some(({ mutates }) => mutates) && !config.allow ? projectEnv(workspace, keyless) : {};
    const sandbox = config.sandbox ? await makeSandbox(config, temp, { ...keyless, ...project }) : undefined;
    await sandbox?.probe(processes, signal);
    const env = sandbox ? { ...without(keyless, isSecret), PATH: sandbox.trustedPath } : keyless;
    const shown = Math.max(limits.large.size, limits.other.size * 3);
    shell = new Shell({
      workspace,
      env: { ...env, ...project, ...(sandbox && { PATH: env.PATH }) },
      sandbox,
      processes,
      temp,
      shown,
    });
    return { env, processes, temp, limits, shell, sandbox, mcp: mcp ?? outer?.mcp, seenFiles: new Map(), close };
  } catch (error) {
    await close();
    throw error;
  }
}

async function makeSandbox(config: Config, temp: Temp, env: Env): Promise<Sandbox> {
  const { Sandbox } = await import("../system/sandbox.js");
  const { workspace, roots, folders } = config;
  const ownFolder = join(import.meta.dirname, "..");
  // agent.sh loads the one in its own folder.
  const dotenvs = [workspace, ...foldersFromRepoRoot(workspace), ownFolder].map((folder) => join(folder, ".env"));
  return new Sandbox({
    roots,
    homes: [folders.home, systemHome()],
    // A skill or a task may bring scripts.
    shown: [folders.config, join(folders.home, ".agents"), ownFolder]
      .map((folder) => join(folder, "skills"))
      .concat(config.taskDir ?? []),
    hidden: [...authFiles(config), folders.state],
    blank: [...new Set(dotenvs)].filter(isFile),
    network: config.allowNetwork ?? false,
    temp,
    env,
  });
}
