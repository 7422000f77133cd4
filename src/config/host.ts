import { startError } from "../core/endings.js";
import { type Env, setting } from "./env.js";
import { findKey, type KeySources, missingKey } from "./keys.js";
import { type HostProfile, OPENROUTER, OTHER_HOST } from "./profiles.js";

export interface Host {
  baseUrl: URL;
  profile: HostProfile;
  key?: string;
}

/** The host with no OpenRouter key yet: its catalogue needs none. No other host ever gets that key. */
export function chooseHost(
  { baseUrl, openRouterBaseUrl }: { baseUrl?: string; openRouterBaseUrl?: string },
  env: Env,
): Host {
  if (baseUrl === undefined) {
    return { baseUrl: new URL(openRouterBaseUrl ?? "https://openrouter.ai/api/v1"), profile: OPENROUTER };
  }
  return { baseUrl: new URL(baseUrl), profile: OTHER_HOST, key: sendable(setting(env, OTHER_HOST.keyVariable)) };
}

export async function withKey(host: Host, sources: KeySources): Promise<Host> {
  if (host.profile !== OPENROUTER) return host;
  const key = sendable(await findKey("OPENROUTER_API_KEY", sources));
  if (key === undefined) throw missingKey(sources);
  return { ...host, key };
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
