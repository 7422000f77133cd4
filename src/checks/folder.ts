import { type Dirent, existsSync, readdirSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Env } from "../config/env.js";
import { isFile, readText } from "../config/files.js";
import { asRunError } from "../core/endings.js";

/** A manifest below one of these is data, or someone else's. */
export const FOREIGN = /(^|\/)(_*fixtures?_*|test-?data|node_modules|vendor|third[-_]party|\.?venv)(\/|$)/;
/** A project below one of these serves the project around it, and often cannot run alone. */
export const SIDE = /(^|\/)(examples?|samples?|demos?|docs?|templates?|bench(es|marks?)?|fuzz|build|dist)(\/|$)/;
const MAX_FOLDERS = 300;
const STICKY = 0o1000;

/** A folder that may hold a project. It is only read: a program started here would run outside the sandbox. */
export class Folder {
  constructor(
    readonly path: string,
    readonly env: Env,
    readonly warn: (message: string) => void = () => {},
  ) {}

  at = (name: string): Folder => new Folder(join(this.path, name), this.env, this.warn);
  has = (...names: string[]): boolean => names.some((name) => isFile(join(this.path, name)));
  canRun = (program: string): boolean => (this.env.PATH ?? "").split(":").some((bin) => isFile(join(bin, program)));

  text(name: string): string {
    try {
      return this.has(name) ? readText(join(this.path, name)) : "";
    } catch (error) {
      this.warn(`${asRunError(error).explanation.reason} No check is taken from it.`);
      return "";
    }
  }

  entries(): Dirent[] {
    try {
      return readdirSync(this.path, { withFileTypes: true });
    } catch {
      return [];
    }
  }

  /** This folder and those above it, up to the repository's root, and short of the home and shared ones like /tmp. */
  upward(): Folder[] {
    const parent = dirname(this.path);
    const isTop = parent === dirname(parent) || parent === this.env.HOME || existsSync(join(this.path, ".git"));
    return isTop || (existsSync(parent) && statSync(parent).mode & STICKY) ? [this] : [this, ...this.at("..").upward()];
  }

  /** The relative paths of the files in the nearest few hundred folders that `enter` accepts. No link is followed. */
  files(enter: (path: string) => boolean): string[] {
    const queue = ["."];
    const files: string[] = [];
    for (const folder of queue) {
      for (const entry of this.at(folder).entries()) {
        const path = folder === "." ? entry.name : `${folder}/${entry.name}`;
        const limit = path.startsWith("test") ? 2 * MAX_FOLDERS : MAX_FOLDERS;
        if (!entry.isDirectory()) files.push(path);
        else if (queue.length < limit && !entry.name.startsWith(".") && enter(path)) queue.push(path);
      }
    }
    return files;
  }
}
