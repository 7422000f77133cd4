import { existsSync, type Stats } from "node:fs";
import { namesOf, shownPath, statOf } from "../changes/byte-path.js";
import { ObjectStore } from "../changes/object-store.js";
import { keepPatch, patchOf } from "../changes/patch.js";
import { restore } from "../changes/restore.js";
import { outputTest } from "../changes/own-output.js";
import { stateOf } from "../changes/snapshot.js";
import { messageOf, RunError } from "../core/endings.js";
import type { Emit } from "../core/events.js";
import { type FileChange, type FileState, isSameState, isSaved, touchesFile, typeOf } from "../core/file-change.js";
import { someOf } from "../core/text.js";
import type { BaseConfig } from "../options/resolve.js";
import type { Recorder } from "./recorder.js";

/** A conversation whose changes can be shown or undone. */
export interface Undoable {
  config: BaseConfig;
  recorder: Recorder;
  storeFolder: string;
}

const cannot = (action: string, reason: string, hint: string): RunError =>
  new RunError("usage", { attempt: `Could not ${action} the changes.`, reason, hint });

/** The patch of the last run that changed files. */
export const lastPatch = (conversation: Undoable, emit: Emit): Promise<Buffer> =>
  withLastChanges(conversation, "show", (_, changes, store) => {
    const { workspace } = conversation.config;
    const unsaved = namesOf(
      workspace,
      changes.filter((change) => !isComplete(change)),
    );
    if (unsaved.length > 0) {
      emit({ type: "warning", message: `The patch lacks files that were not saved: ${someOf(unsaved)}.` });
    }
    return patchOf(
      changes.filter(({ byCheck }) => !byCheck),
      store,
      workspace,
    );
  });

/** Reverts the last run that changed files, unless one of them has changed since. */
export const undo = (conversation: Undoable, emit: Emit): Promise<void> =>
  withLastChanges(conversation, "undo", async (run, changes, store) => {
    const { workspace, folders } = conversation.config;
    const isOutput = outputTest();
    const present = changes.flatMap(({ path }): [string, Stats][] => {
      const stats = statOf(path);
      return stats ? [[path, stats]] : [];
    });
    const outputs = new Set(present.filter(([, stats]) => isOutput(stats)).map(([path]) => path));
    const blobs = await store.save(present.filter(([, stats]) => stats.isFile() || stats.isSymbolicLink()));
    const now = new Map<string, FileState>(
      present.map(([path, stats]) => [path, { ...stateOf(stats), blob: blobs.get(path) }]),
    );
    const isAsLeft = ({ path, after }: FileChange): boolean =>
      isSameState(now.get(path), after) || (typeOf(after) === "folder" && typeOf(now.get(path)) === "folder");
    // An undo that was cut short has put some back already. Below a folder that became a link, nothing is where it seems.
    const links = changes.filter(({ after }) => typeOf(after) === "link").map(({ path }) => `${path}/`);
    for (const { path } of changes) {
      if (links.some((link) => path.startsWith(link) && now.get(link.slice(0, -1))?.blob)) now.delete(path);
    }
    const toDo = changes.filter(({ path, before }) => !outputs.has(path) && !isSameState(now.get(path), before));

    const conflicts = toDo.filter((change) => isComplete(change) && !change.byCheck && !isAsLeft(change));
    if (conflicts.length > 0) {
      const reason = `Nothing was touched, because these have changed since the run: ${someOf(conflicts.map(({ path }) => shownPath(workspace, path)))}.`;
      throw cannot(
        "undo",
        reason,
        "Take the run's patch from --diff, and reverse the parts you want with git apply -R.",
      );
    }
    const undone = toDo.filter((change) => isAsLeft(change) || !isComplete(change));
    const patch = keepPatch(await patchOf(undone, store, workspace), folders);
    const failed = new Set(await restore(undone, store));
    const files = namesOf(
      workspace,
      undone.filter(({ path }) => !failed.has(path)),
    );
    conversation.recorder.add({ type: "undo", run, files, patch });
    emit({ type: "reverted", files, patch });
    if (!conversation.recorder.runs[run]?.ending) {
      emit({
        type: "warning",
        message: "That run was killed. If a call was still running, what it changed is not put back.",
      });
    }
    if (failed.size === 0) return;
    const left = someOf([...failed].map((path) => shownPath(workspace, path)));
    throw cannot(
      "undo all",
      `These were not saved, or cannot be written, and are left as they are: ${left}.`,
      "Put them back by hand.",
    );
  });

const isComplete = ({ before, after }: FileChange): boolean => isSaved(before) && isSaved(after);

async function withLastChanges<T>(
  { config, recorder, storeFolder }: Undoable,
  action: string,
  use: (run: number, changes: FileChange[], store: ObjectStore) => Promise<T>,
): Promise<T> {
  const all = recorder.runs.map(({ changes }) => [...changes.values()]);
  const run = all.findLastIndex((changes) => changes.some(({ byCheck }) => !byCheck));
  const changes = all[run];
  if (!changes) {
    const reason = "The session has none on record. Changes are recorded under --build, --atomic and --protect.";
    throw cannot(action, reason, "For another session, give its id from --list-sessions.");
  }
  if (!existsSync(storeFolder) || (changes.some(touchesFile) && !changes.filter(touchesFile).some(isComplete))) {
    throw cannot(
      action,
      "The files were not saved: git was missing, they were too large, or the copies were removed.",
      "Put them back by hand.",
    );
  }
  const store = new ObjectStore(storeFolder, config.env);
  try {
    return await use(run, changes, store);
  } catch (error) {
    throw error instanceof RunError ? error : cannot(action, `${messageOf(error)}.`, "Check that git works.");
  } finally {
    store.close();
  }
}
