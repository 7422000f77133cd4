import { type Env, expandVariables } from "../../config/env.js";
import { type RunError, startError } from "../../core/endings.js";
import { asObject, isObject, parseJson } from "../../core/json.js";

type Strings = Record<string, string>;

export type ServerConfig = { name: string } & (
  { command: string; args: string[]; env: Strings; cwd: string } | { url: URL; headers: Strings }
);

/** Reads the usual `{"mcpServers": {…}}`. No message quotes the file, which may hold tokens. */
export function parseMcpConfig(path: string, text: string, env: Env): ServerConfig[] {
  const broken = (fault: string): RunError =>
    startError(
      "config",
      `${path} ${fault}.`,
      'Write it like {"mcpServers": {"name": {"command": "…", "args": []}}}, or give a "url".',
    );
  const config = parseJson(text);
  if (config === undefined) throw broken("is not valid JSON (which has no comments or trailing commas)");
  const { servers, mcpServers = servers } = asObject(config);
  if (!isObject(mcpServers)) throw broken('has no "mcpServers" or "servers" object');

  const expand = (value: unknown): string => {
    if (typeof value === "object") throw broken("has a list, an object or null where text belongs");
    return expandVariables(`${value as string}`, env, path);
  };
  const strings = (value: unknown): Strings =>
    Object.fromEntries(Object.entries(asObject(value)).map(([key, text]) => [key, expand(text)]));

  return Object.entries(mcpServers).flatMap(([name, entry]): ServerConfig[] => {
    const { type, command, args = [], url, cwd, disabled, enabled, ...server } = asObject(entry);
    if (disabled === true || enabled === false) return [];
    if (type === "sse") throw broken(`gives "${name}" the old SSE transport; only stdio and streamable HTTP work`);
    if (command && Array.isArray(args)) {
      return [
        { name, command: expand(command), args: args.map(expand), env: strings(server.env), cwd: expand(cwd ?? ".") },
      ];
    }
    if (url && URL.canParse(expand(url))) {
      return [{ name, url: new URL(expand(url)), headers: strings(server.headers) }];
    }
    throw broken(`gives "${name}" neither a command with a list of args nor a valid url`);
  });
}
