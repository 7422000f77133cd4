import { userInfo } from "node:os";
import { isAbsolute, join, resolve } from "node:path";
import { type Env, setting } from "./env.js";

export interface Folders {
  home: string;
  /** agent-loop's own folders. */
  config: string;
  state: string;
  cache: string;
  /** Where temporary folders are made. */
  temp: string;
}

export function userFolders(env: Env): Folders {
  const home = setting(env, "HOME") ?? systemHome();
  const own = (variable: string, usual: string): string => {
    const base = setting(env, variable);
    return join(base && isAbsolute(base) ? base : join(home, usual), "agent-loop");
  };
  return {
    home,
    config: own("XDG_CONFIG_HOME", ".config"),
    state: own("XDG_STATE_HOME", ".local/state"),
    cache: own("XDG_CACHE_HOME", ".cache"),
    temp: resolve(env.TMPDIR || "/tmp"),
  };
}

/** The home folder that the system lists for this user, whatever HOME says. */
export function systemHome(): string {
  try {
    return userInfo().homedir;
  } catch {
    // A container may run as a user whom it does not list. Nothing can be read or written below this path.
    return "/dev/null";
  }
}
