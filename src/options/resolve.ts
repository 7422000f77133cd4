import type { Env } from "../config/env.js";
import { type Folders, userFolders } from "../config/folders.js";
import { chooseHost, type Host, hostHeaders, isOpenRouter } from "../config/host.js";
import { dotenvTexts, findKey, type KeySources, readDotenv } from "../config/keys.js";
import { Secrets } from "../config/secrets.js";
import { usageError } from "../core/endings.js";
import type { Emit } from "../core/events.js";
import type { AnswerSchema } from "../gates/schema-gate.js";
import { RECOMMENDED } from "../provider/free.js";
import { type Proxies, proxiesIn } from "../system/http.js";
import { readNamedText } from "../system/input.js";
import { foldersFromRepoRoot, realFolder } from "../system/paths.js";
import type { ToolDefinition } from "../tools/define.js";
import { parseMcpConfig, type ServerConfig } from "../tools/mcp/mcp-config.js";
import type { AllowPattern } from "../tools/shell/allow.js";
import { webSearch } from "../tools/web-search.js";
import { answerSchema } from "./answer-schema.js";
import { checkTask, type Layers, mergeLayers } from "./merge.js";
import type { Options } from "./table.js";
import { fillIn, placeholdersIn, variableOf } from "./template.js";
import { chooseTools, defaultRounds } from "./toolset.js";

/** The options, with the workspace and the host that they lead to. Enough for the lists, which need no model. */
export interface BaseConfig extends Options, KeySources {
  bare: boolean;
  folders: Folders;
  host: Host;
  /** For every request to the host. */
  headers: Record<string, string>;
  proxies: Proxies;
  secrets: Secrets;
}

/** All that a run needs to know. Code that gets one has nothing left to check or to look up in the environment. */
export interface Config extends Omit<BaseConfig, "customTools"> {
  model: string;
  maxRounds: number;
  /** Real paths of the workspace and each `--add-dir`. */
  roots: string[];
  /** The built-in tools on offer. */
  toolset: ToolDefinition[];
  /** `customTools`, checked and ready to offer. */
  libraryTools: ToolDefinition[];
  mcpServers: ServerConfig[];
  /** `allow`, checked and split into words. */
  allowed?: AllowPattern[];
  answerSchema?: AnswerSchema;
  tavilyKey?: string;
}

export async function resolveBase(layers: Layers, emit: Emit, needsKey: boolean): Promise<BaseConfig> {
  const options = mergeLayers(layers);
  const env: Env = layers.env;
  const workspace = realFolder(options.cwd, "The workspace");
  const dotenv = await readDotenv(workspace, emit);
  const sources = { env, workspace, dotenv, bare: options.bare ?? false, folders: userFolders(env) };
  const host = await chooseHost(options, sources, needsKey);
  const secrets = new Secrets({ [host.profile.keyVariable]: host.key }, env, dotenv);
  const dotenvFolders = [workspace, ...foldersFromRepoRoot(workspace).slice(0, -1)];
  for (const text of dotenvFolders.flatMap(dotenvTexts)) secrets.learnFrom(text);
  // A local server's key is often a plain word, such as "ollama".
  if (host.key && /\d/.test(host.key)) secrets.add(host.profile.keyVariable, host.key);
  const headers = hostHeaders(host, options.header ?? [], env, secrets);
  return { ...options, ...sources, host, headers, secrets, proxies: proxiesIn(env) };
}

export async function resolveConfig(layers: Layers, emit: Emit, signal: AbortSignal): Promise<Config> {
  await checkTask(layers);
  const options = mergeLayers(layers);
  const prompt = promptOf(options, layers, emit);
  const toolset = chooseTools(options);
  // A missing model is reported ahead of a missing key.
  const model = chooseModel(options);
  const base = await resolveBase(layers, emit, !options.dryRun);
  const { workspace, env, addDir = [], customTools = [], mcpConfig } = base;
  const searches = toolset.includes(webSearch) || options.interactive;
  const tavilyKey = searches ? await findKey("TAVILY_API_KEY", base) : undefined;
  base.secrets.learn({ TAVILY_API_KEY: tavilyKey });
  return {
    ...base,
    prompt,
    model,
    toolset,
    tavilyKey,
    maxRounds: options.maxRounds ?? defaultRounds(options),
    roots: [workspace, ...addDir.map((folder) => realFolder(folder, "--add-dir", workspace))],
    libraryTools: customTools.length > 0 ? (await import("../tools/custom.js")).customTools(customTools, toolset) : [],
    mcpServers:
      mcpConfig === undefined
        ? []
        : parseMcpConfig(mcpConfig, await readNamedText(mcpConfig, workspace, signal), {
            ...env,
            workspaceFolder: workspace,
          }),
    allowed: options.allow?.map((await import("./allow-patterns.js")).allowPattern),
    answerSchema: await answerSchema(options, workspace, signal),
  };
}

/** Braces are text unless a task or a variable is given. A batch fills them in for each item. */
function promptOf({ prompt, var: variables, each }: Options, { task, given }: Layers, emit: Emit): string | undefined {
  if (prompt === undefined || !(task || given.var) || each) return prompt;
  for (const [name] of given.var ?? []) {
    if (!placeholdersIn(prompt).includes(name)) {
      emit({ type: "warning", message: `The prompt has no {{${name}}}, so that variable is not used.` });
    }
  }
  return fillIn(prompt, (name) => variableOf(new Map(variables), name));
}

function chooseModel(options: Options): string {
  if (options.model) return options.model;
  if (options.interactive && isOpenRouter(options)) return RECOMMENDED[0];
  throw usageError(
    "No model is chosen.",
    "Pass -m or set AGENT_LOOP_MODEL; agent-loop --list-free-models shows free ones.",
  );
}
