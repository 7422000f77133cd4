import type { Emit } from "../core/events.js";
import type { Config } from "../options/resolve.js";
import type { Http } from "../system/http.js";
import { Boundary, type Confirm } from "../tools/boundary.js";
import { SHELLS } from "../tools/builtin.js";
import type { ToolContext, ToolDefinition } from "../tools/define.js";
import { loadSkill } from "../tools/load-skill.js";
import type { ToolRuntime } from "./tool-runtime.js";
import type { TurnChanges } from "./turn-changes.js";

export const offersAny = ({ toolset }: Config, tools: ToolDefinition[]): boolean =>
  tools.some((tool) => toolset.includes(tool));

/** No tool on offer can change anything. An MCP server's tools are not known yet, so they count unless `--plan` drops them. */
export const isReadOnly = ({ plan, toolset, libraryTools, mcpServers }: Config): boolean =>
  plan === true || (mcpServers.length === 0 && ![...toolset, ...libraryTools].some(({ mutates }) => mutates));

export interface ToolContextSetup {
  config: Config;
  runtime: ToolRuntime;
  http: Http;
  confirm?: Confirm;
  messages: ToolContext["messages"];
}

/** What the tools of one turn work with. */
export async function toolContext(
  { config, runtime, http, confirm, messages }: ToolContextSetup,
  emit: Emit,
  changes?: TurnChanges,
): Promise<ToolContext> {
  const { workspace, roots, folders, secrets, tavilyKey, tavilyBaseUrl } = config;
  const { env, processes, temp, limits, shell, sandbox, seenFiles } = runtime;
  const needsSkills = offersAny(config, [loadSkill]) || config.skill?.length;
  const skills = needsSkills ? (await import("../skills/find.js")).findSkills(config, emit) : [];
  const readable = (): string[] => [...skills.map(({ folder }) => folder), ...(temp.made ? [temp.made] : [])];
  const boundary = new Boundary({
    workspace,
    home: folders.home,
    roots,
    readable,
    sandbox,
    confirm,
    protects: changes?.protects,
  });
  const hasShell = offersAny(config, SHELLS);
  return {
    workspace,
    secrets,
    http,
    emit,
    messages,
    skills,
    tavilyKey,
    tavilyBaseUrl,
    boundary,
    changes: changes?.changes,
    hasShell,
    allowed: config.allowed,
    env,
    processes,
    temp,
    limits,
    shell,
    sandbox,
    seenFiles,
  };
}
