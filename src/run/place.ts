import { realpathSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { chooseHost, withKey } from "../config/host.js";
import { type KeySources, readDotenv } from "../config/keys.js";
import { Secrets } from "../config/secrets.js";
import { usageError } from "../core/endings.js";
import type { Emit } from "../core/events.js";
import { Catalogue } from "../provider/catalogue.js";
import type { Line } from "../provider/exchange.js";
import { Http } from "../system/http.js";
import type { RunOptions } from "./options.js";

/** Where a run happens: its workspace, its settings and its line to the host. Holds nothing open until used. */
export interface Place extends KeySources, Line {
  catalogue: Catalogue;
}

export async function findPlace(options: RunOptions, emit: Emit, needsKey = true): Promise<Place> {
  const { env, bare = false } = options;
  const workspace = realFolder(options.cwd, "The workspace");
  const keyless = chooseHost(options.baseUrl, env);
  const { values: dotenv, assignments } = await readDotenv(workspace, emit);
  const sources = { env, workspace, bare, dotenv };
  const host = needsKey ? await withKey(keyless, sources) : keyless;
  const inUse = { [host.openRouter ? "OPENROUTER_API_KEY" : "AGENT_LOOP_API_KEY"]: host.key };
  const line = { host, http: new Http(env), secrets: new Secrets(inUse, env, dotenv, ...assignments) };
  return { ...sources, ...line, catalogue: new Catalogue(line, env) };
}

export function realFolder(path: string, what: string, base = "."): string {
  try {
    const folder = resolve(base, path);
    if (path !== "" && statSync(folder).isDirectory()) return realpathSync.native(folder);
  } catch {
    // Missing and forbidden get the same advice.
  }
  throw usageError(`${what}, ${path}, is not a folder that can be opened.`, "Check the path.");
}
