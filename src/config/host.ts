import { startError } from "../core/endings.js";
import { type Env, setting } from "./env.js";
import { findKey, type KeySources, missingKey } from "./keys.js";

export interface Host {
  baseUrl: URL;
  /** OpenRouter, or a gateway in front of it. Any other host gets plain OpenAI fields and never OpenRouter's key. */
  openRouter: boolean;
  key?: string;
}

/** The host with no OpenRouter key yet: its catalogue needs none. */
export function chooseHost(baseUrl: string | undefined, env: Env): Host {
  const other = baseUrl ?? setting(env, "AGENT_LOOP_BASE_URL");
  if (other !== undefined) {
    const source = baseUrl === undefined ? "AGENT_LOOP_BASE_URL" : "--base-url";
    return { baseUrl: parseUrl(other, source), openRouter: false, key: sendable(setting(env, "AGENT_LOOP_API_KEY")) };
  }
  const gateway = setting(env, "OPENROUTER_BASE_URL") ?? "https://openrouter.ai/api/v1";
  return { baseUrl: parseUrl(gateway, "OPENROUTER_BASE_URL"), openRouter: true };
}

export async function withKey(host: Host, sources: KeySources): Promise<Host> {
  if (!host.openRouter) return host;
  const key = sendable(await findKey("OPENROUTER_API_KEY", sources));
  if (key === undefined) throw missingKey(sources);
  return { ...host, key };
}

export function parseUrl(text: string, source: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  const kind = source.startsWith("--") ? "usage" : "config";
  if (!url || !/^https?:$/.test(url.protocol)) {
    throw startError(kind, `${source} is not an http or https URL.`, "Write it like http://localhost:11434/v1.");
  }
  if (url.username || url.password) {
    throw startError(kind, `${source} holds a user name or password.`, "Pass the key in its own variable.");
  }
  return url;
}

/** `path` below the base URL, whose query string (a gateway's API version, say) is kept. */
export function endpoint(baseUrl: URL, path: string): URL {
  const url = new URL(baseUrl);
  url.pathname = `${url.pathname.replace(/\/+$/, "").replace(/\/chat\/completions$/, "")}/${path}`;
  return url;
}

function sendable(key: string | undefined): string | undefined {
  if (key === undefined || /^[!-~]+$/.test(key)) return key;
  throw startError("config", "The API key holds a space, a line break or a non-ASCII character.", "Copy it again.");
}
