import {
  chmodSync,
  existsSync,
  lstatSync,
  mkdtempSync,
  readdirSync,
  realpathSync,
  rmdirSync,
  unlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { codeOf, unfinished } from "../core/endings.js";

/** A run's private temporary folder, made on first use. */
export class Temp {
  /** Its real path, once it exists. */
  made?: string;
  private count = 0;

  constructor(private readonly parent: string) {}

  get dir(): string {
    const { parent } = this;
    // A command may have cleared it away.
    if (this.made && !existsSync(this.made)) this.made = undefined;
    try {
      return (this.made ??= mkdtempSync(join(realpathSync.native(parent), "agent-loop-")));
    } catch (error) {
      const reason = `No temporary folder can be made in ${parent} (${codeOf(error)}).`;
      throw unfinished("config", reason, "Set TMPDIR to a folder you can write to.");
    }
  }

  /** A path that nothing uses yet. */
  path(name: string): string {
    return join(this.dir, `${name}-${++this.count}`);
  }

  save(name: string, content: string): string {
    const path = this.path(name);
    writeFileSync(path, content, { mode: 0o600 });
    return path;
  }

  remove(): void {
    if (this.made) removeTree(Buffer.from(this.made));
  }
}

/** Go and others leave folders in their caches that nobody may write to, and so nobody may empty. */
function removeTree(folder: Buffer): void {
  try {
    chmodSync(folder, 0o700);
    for (const name of readdirSync(folder, "buffer")) {
      const path = Buffer.concat([folder, Buffer.from("/"), name]);
      if (lstatSync(path).isDirectory()) removeTree(path);
      else unlinkSync(path);
    }
    rmdirSync(folder);
  } catch {
    // It is gone already, or is no longer ours; neither should cost the run its result.
  }
}
