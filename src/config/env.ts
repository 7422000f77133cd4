import { homedir } from "node:os";
import { isAbsolute, join } from "node:path";
import { startError } from "../core/endings.js";

export type Env = Readonly<Record<string, string | undefined>>;

/** A blank variable counts as unset: that is what CI makes of a missing secret. */
export const setting = (env: Env, name: string): string | undefined => env[name]?.trim() || undefined;

export function numberSetting(env: Env, name: string): number | undefined {
  const text = setting(env, name);
  if (text === undefined) return undefined;
  const value = Number(text);
  if (value > 0 && Number.isFinite(value)) return value;
  throw startError("config", `${name} is "${text}", which is not a number above zero.`, `Correct or unset ${name}.`);
}

export const homeDir = (env: Env): string => setting(env, "HOME") ?? homedir();

function xdgDir(env: Env, name: string, fallback: string): string {
  const base = setting(env, name);
  return join(base && isAbsolute(base) ? base : join(homeDir(env), fallback), "agent-loop");
}

export const configDir = (env: Env): string => xdgDir(env, "XDG_CONFIG_HOME", ".config");

export const stateDir = (env: Env): string => xdgDir(env, "XDG_STATE_HOME", ".local/state");
export const cacheDir = (env: Env): string => xdgDir(env, "XDG_CACHE_HOME", ".cache");
