import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import type { Folders } from "../config/folders.js";
import { messageOf, RunError } from "../core/endings.js";
import { type FileChange, isSaved } from "../core/file-change.js";
import { randomId } from "../core/text.js";
import { foldersFromRepoRoot, isInside } from "../system/paths.js";
import { toBytePath } from "./byte-path.js";
import type { ObjectStore } from "./object-store.js";

/** The changes as `git apply` takes them in `workspace`. It reads paths from the root of the repository, if there is one. */
export async function patchOf(changes: FileChange[], store: ObjectStore, workspace: string): Promise<Buffer> {
  const base = toBytePath(foldersFromRepoRoot(workspace)[0] ?? workspace);
  const stored = await store.stored(changes.flatMap(({ before }) => before?.blob ?? []));
  const saved = changes.filter(
    ({ before, after }) => isSaved(before) && isSaved(after) && (!before?.blob || stored.has(before.blob)),
  );
  const inside = saved.filter(({ path }) => isInside(base, path));
  const outside = saved.filter(({ path }) => !isInside(base, path));
  let above = base;
  while (outside.some(({ path }) => !isInside(above, path))) above = dirname(above);
  return Buffer.concat([await store.diff(inside, base), await store.diff(outside, above, `${relative(base, above)}/`)]);
}

/** Saves a patch where only the user can read it, and gives its path. An empty one is not saved. */
export function keepPatch(patch: Buffer, { state, temp }: Folders): string | undefined {
  if (patch.length === 0) return undefined;
  const name = `agent-loop-${new Date().toISOString().slice(0, 10)}-${randomId(8)}.patch`;
  let failure: unknown;
  // In CI the home folder is often read-only.
  for (const folder of [join(state, "patches"), temp]) {
    try {
      mkdirSync(folder, { recursive: true, mode: 0o700 });
      writeFileSync(join(folder, name), patch, { mode: 0o600, flag: "wx" });
      return join(folder, name);
    } catch (error) {
      failure = error;
    }
  }
  throw new RunError("config", {
    attempt: "Could not keep the work as a patch, so no file was put back.",
    reason: messageOf(failure),
    hint: "Set XDG_STATE_HOME to a folder with room that you can write to.",
  });
}
