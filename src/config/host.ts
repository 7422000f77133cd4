import { startError, usageError } from "../core/endings.js";
import { type Env, expandVariables, setting } from "./env.js";
import { findKey, type KeySources, missingKey } from "./keys.js";
import { type HostProfile, OPENROUTER, OTHER_HOST, type ProviderName } from "./profiles.js";
import type { Secrets } from "./secrets.js";

export interface Host {
  baseUrl: URL;
  profile: HostProfile;
  key?: string;
}

/** `provider` and `baseUrl` come from one layer of options, so a key goes only where that layer sends it. */
export interface HostChoice {
  provider?: ProviderName;
  baseUrl?: string;
  openRouterBaseUrl?: string;
}

export const isOpenRouter = ({ provider, baseUrl }: HostChoice): boolean =>
  provider
    ? provider === "openrouter"
    : baseUrl === undefined || /^https:\/\/(\w+\.)?openrouter\.ai(\/|$)/i.test(baseUrl);

/** Without `needsKey`, OpenRouter gets none: its catalogue is public. */
export async function chooseHost(choice: HostChoice, sources: KeySources, needsKey: boolean): Promise<Host> {
  const { provider, baseUrl, openRouterBaseUrl } = choice;
  let profile = isOpenRouter(choice) ? OPENROUTER : OTHER_HOST;
  if (provider && provider !== "openrouter") profile = (await import("./providers.js")).PROVIDERS[provider];
  const address = baseUrl ?? (profile === OPENROUTER ? openRouterBaseUrl : undefined) ?? profile.baseUrl;
  if (address === undefined) {
    throw usageError(
      `--provider ${provider} needs --base-url, given in the same place.`,
      "Write it like https://NAME.openai.azure.com/openai/v1.",
    );
  }
  if (!needsKey && profile === OPENROUTER) return { baseUrl: new URL(address), profile };
  const keyOfAddress = baseUrl === undefined ? undefined : setting(sources.env, OTHER_HOST.keyVariable);
  const key =
    (provider ? undefined : keyOfAddress) ??
    (profile === OTHER_HOST ? undefined : await findKey(profile.keyVariable, sources));
  if (key === undefined && needsKey && !profile.keyIsOptional) throw missingKey(profile.keyVariable, sources);
  return { baseUrl: new URL(address), profile, key: sendable(key) };
}

/** The headers of every request to the host. `given` are the user's, as "Name: value". Their variables become secrets. */
export function hostHeaders(
  { profile, key }: Host,
  given: string[],
  env: Env,
  secrets: Secrets,
): Record<string, string> {
  const headers = { ...profile.headers, ...(key && profile.keyHeader && { [profile.keyHeader]: key }) };
  const own = given.map((header): [string, string] => {
    const colon = header.indexOf(":");
    const [name, text] = [header.slice(0, colon).trim(), header.slice(colon + 1)];
    const value = expandVariables(text, env, `The header ${name}`, (variable, secret) =>
      secrets.add(variable, secret),
    ).trim();
    if (/[^\t -~]/.test(value)) {
      throw startError(
        "config",
        `The header ${name} holds a line break or a non-ASCII character.`,
        "Correct its value.",
      );
    }
    if (SECRET_HEADER.test(name)) secrets.add(name, value.replace(/^\w+ /, ""));
    return [name.toLowerCase(), value];
  });
  return { ...headers, ...Object.fromEntries(own) };
}

export const SECRET_HEADER = /auth|key|token|secret|cookie/i;

/** `path` below the base URL, whose query string (a gateway's API version, say) is kept. */
export function endpoint(baseUrl: URL, path: string): URL {
  const url = new URL(baseUrl);
  url.pathname = `${url.pathname.replace(/\/+$/, "").replace(/\/(chat\/completions|responses)$/, "")}/${path}`;
  return url;
}

function sendable(key: string | undefined): string | undefined {
  if (key === undefined || /^[!-~]+$/.test(key)) return key;
  throw startError("config", "The API key holds a space, a line break or a non-ASCII character.", "Copy it again.");
}
