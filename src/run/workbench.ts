import type { Env } from "../config/env.js";
import { KEY_VARIABLES } from "../config/keys.js";
import { Processes } from "../system/processes.js";
import { Shell } from "../system/shell.js";
import { Temp } from "../system/temp.js";
import { type Limits, readLimits } from "../tools/truncate.js";
import type { RunOptions } from "./options.js";
import { type Place, realFolder } from "./place.js";

/** What a conversation's tools work with, and all that has to be cleared away after it. */
export class Workbench {
  readonly processes = new Processes();
  /** The environment that programs get. */
  readonly env: Env;
  /** Real paths of the workspace and each `--add-dir`. */
  readonly roots: string[];
  readonly temp: Temp;
  readonly limits: Limits;
  readonly shell: Shell;

  constructor({ workspace, env }: Place, options: RunOptions) {
    this.env = Object.fromEntries(Object.entries(env).filter(([name]) => !KEY_VARIABLES.includes(name)));
    this.roots = [workspace, ...(options.addDir ?? []).map((folder) => realFolder(folder, "--add-dir", workspace))];
    this.temp = new Temp(env);
    this.limits = readLimits(env);
    const shown = Math.max(this.limits.large.size, this.limits.other.size * 3);
    this.shell = new Shell({ workspace, env: this.env, processes: this.processes, temp: this.temp, shown });
  }

  async close(): Promise<void> {
    await this.processes.stopAll();
    this.shell.close();
    this.temp.remove();
  }
}
