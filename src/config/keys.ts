import { readdirSync } from "node:fs";
import { join } from "node:path";
import { asRunError, type RunError, startError } from "../core/endings.js";
import type { Emit } from "../core/events.js";
import { isObject } from "../core/json.js";
import { type Env, setting } from "./env.js";
import { isFile, readText } from "./files.js";
import type { Folders } from "./folders.js";

export const KEY_VARIABLES = ["OPENROUTER_API_KEY", "TAVILY_API_KEY", "AGENT_LOOP_API_KEY"];

const AUTH_FIELDS: Record<string, string> = { OPENROUTER_API_KEY: "apiKey", TAVILY_API_KEY: "tavilyApiKey" };

export interface KeySources {
  env: Env;
  workspace: string;
  folders: Folders;
  dotenv: Env;
  /** Take nothing from the workspace. */
  bare: boolean;
}

export const authFiles = ({ workspace, folders }: KeySources): [local: string, user: string] => [
  join(workspace, ".agent-loop", "auth.yaml"),
  join(folders.config, "auth.yaml"),
];

/** The workspace's `.env` belongs to another program, so one that cannot be read does not stop the run. */
export async function readDotenv(workspace: string, emit: Emit): Promise<Env> {
  const path = join(workspace, ".env");
  if (!isFile(path)) return {};
  try {
    // Node 20's own parser loses the key after an indented comment or a line of spaces.
    const dotenv = await import("dotenv");
    return dotenv.default.parse(readText(path));
  } catch (error) {
    const { reason, hint } = asRunError(error).explanation;
    emit({ type: "warning", message: `${reason} Its keys are neither used nor masked. ${hint}` });
    return {};
  }
}

/** A folder's `.env` and `.env.*` files, whose secrets a program may print without their names. */
export function dotenvTexts(folder: string): string[] {
  try {
    const names = readdirSync(folder).filter((name) => /^\.env($|\.(?!example|sample|template))/.test(name));
    return names.flatMap((name) => (isFile(join(folder, name)) ? readText(join(folder, name)) : []));
  } catch {
    // Their secrets are still recognised when they are shown with their names.
    return [];
  }
}

export async function findKey(name: string, sources: KeySources): Promise<string | undefined> {
  const { env, dotenv, bare } = sources;
  const [local, user] = authFiles(sources);
  return (
    setting(env, name) ??
    (bare ? undefined : await keyInAuthFile(local, name)) ??
    (await keyInAuthFile(user, name)) ??
    (bare ? undefined : setting(dotenv, name))
  );
}

async function keyInAuthFile(path: string, name: string): Promise<string | undefined> {
  const field = AUTH_FIELDS[name];
  if (field === undefined || !isFile(path)) return undefined;
  const yaml = await import("yaml");
  // A line pasted from a web page may bring no-break spaces.
  const document = yaml.default.parseDocument(readText(path).replaceAll("\u00a0", " "));
  const broken = (fault: string): RunError =>
    startError("config", `${path} ${fault}.`, `It should hold a line like: ${field}: YOUR_KEY`);
  // The parser's own message quotes the source, which holds a key.
  const [error] = document.errors;
  if (error) throw broken(`is not valid YAML at line ${error.linePos?.[0].line ?? 1}`);
  let settings: unknown;
  try {
    settings = document.toJS() ?? {};
  } catch {
    throw broken("is not valid YAML");
  }
  if (!isObject(settings)) throw broken("is not a list of name: value lines");
  const names = Object.keys(settings);
  if (names.length > 0 && !Object.values(AUTH_FIELDS).some((known) => names.includes(known))) {
    throw broken("has neither apiKey nor tavilyApiKey");
  }
  const key = settings[field] ?? "";
  if (typeof key !== "string") throw broken(`has a value for ${field} that is not text`);
  return key.trim() || undefined;
}

export function missingKey(variable: string, sources: KeySources): RunError {
  if (!AUTH_FIELDS[variable]) {
    return startError("missing_key", `${variable} is not set.`, "Set it to this provider's key.");
  }
  const { workspace, bare } = sources;
  const [local, user] = authFiles(sources);
  const places = ["OPENROUTER_API_KEY", `apiKey: in ${local}`, `apiKey: in ${user}`, join(workspace, ".env")];
  return startError(
    "missing_key",
    `No OpenRouter key in any of: ${places.join("; ")}.${bare ? " (--bare skips the workspace's files.)" : ""}`,
    "Get one at https://openrouter.ai/keys, or choose another host with --provider or --base-url.",
  );
}
