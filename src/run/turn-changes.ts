import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { Ignore } from "ignore";
import { fromBytePath } from "../changes/byte-path.js";
import type { Outcome } from "../agent/loop.js";
import { Changes, type ChangesSetup } from "../changes/changes.js";
import { gitignorePatterns } from "../changes/ignore-rules.js";
import { keepPatch, patchOf } from "../changes/patch.js";
import { readHead } from "../changes/repository.js";
import { RunError, startError } from "../core/endings.js";
import { type FileChange, touchesFile, typeOf } from "../core/file-change.js";
import { someOf } from "../core/text.js";
import type { Config } from "../options/resolve.js";
import { changesOf, type SavedRun } from "../sessions/runs.js";
import { isInside, resolvedPaths } from "../system/paths.js";
import type { TestReview } from "./changed-tests.js";
import type { ToolRuntime } from "./tool-runtime.js";
import type { Turn } from "./turn.js";

export interface TurnChangesSetup {
  store: Pick<ChangesSetup, "storeFolder" | "keeps">;
  config: Config;
  runtime: ToolRuntime;
  /** The earlier turns whose work this one goes on with. */
  unfinished: SavedRun[];
}

/** A turn's changes, as the options and the gates see them: which are protected, which are to tests, and whether they stay. */
export class TurnChanges {
  readonly changes: Changes;
  private readonly protectedPatterns: Ignore;
  private headAtStart = "";

  constructor(
    private readonly setup: TurnChangesSetup,
    private readonly turn: Turn,
  ) {
    const { config, runtime, store } = setup;
    const { workspace, roots, folders, protect = [] } = config;
    this.protectedPatterns = gitignorePatterns(protect.map((pattern) => asPattern(pattern, workspace)));
    this.changes = new Changes({
      workspace,
      roots,
      ownFolders: () => [folders.state, folders.cache, runtime.temp.made ?? []].flat().flatMap(resolvedPaths),
      // An ignored path is protected only if it is named outright, and not just matched.
      included: protect
        .map((pattern) => resolve(workspace, asPattern(pattern, workspace).replace(/^\//, "")))
        .filter(existsSync),
      env: runtime.env,
      ...store,
      emit: turn.emit,
    });
    turn.onEnd((outcome) => this.end(outcome).finally(() => this.changes.close()));
  }

  /** With `--atomic` or `--protect`, a run starts only if it could put the files back. */
  async begin(): Promise<void> {
    const { atomic, protect } = this.setup.config;
    if (!atomic && !protect?.length) return;
    await this.changes.begin(this.turn.signal);
    this.refuseEarlierTampering();
    if (atomic) this.headAtStart = await this.head();
    if (protect?.length && !this.changes.hadAny((path) => this.protects(fromBytePath(path)))) {
      this.warn("--protect matches no file that is there now.");
    }
    const { store, shortfall } = this.changes;
    if (store && !(atomic && shortfall)) return;
    const flag = atomic ? "--atomic" : "--protect";
    throw startError(
      "config",
      `${flag} cannot be enforced. ${shortfall}`,
      store ? "Name that path in .gitignore, or move it." : `Correct that, or leave out ${flag}.`,
    );
  }

  /** A run that was killed had no chance to put its protected files back. */
  private refuseEarlierTampering(): void {
    const killed = this.setup.unfinished.filter(({ ending, settings }) => !ending && settings.protect);
    const standing = changesOf(killed).filter(
      (change) => !change.byCheck && this.protects(fromBytePath(change.path)) && this.changes.stands(change),
    );
    const files = this.changes.names(standing);
    if (files.length === 0) return;
    throw new RunError("protected_changed", {
      attempt: "Could not resume the session.",
      reason: `Its earlier run was killed after changing protected files: ${someOf(files)}.`,
      hint: "Put them back, as agent-loop --undo does, and resume again.",
    });
  }

  readonly protects = (path: string): boolean => {
    const { workspace, roots } = this.setup.config;
    const root = isInside(workspace, path) ? workspace : roots.find((folder) => isInside(folder, path));
    return root !== undefined && path !== root && this.protectedPatterns.ignores(path.slice(root.length + 1));
  };

  /** The model's changes, with those of earlier turns that it is still finishing. */
  get pending(): FileChange[] {
    return [...changesOf(this.setup.unfinished), ...this.changes.byModel].filter(({ byCheck }) => !byCheck);
  }

  /** Also catches up with background jobs, for the gates that follow. */
  async changedProtectedFiles(): Promise<string[]> {
    await this.catchUp();
    return this.changes.names(this.changes.byModel.filter(({ path }) => this.protects(fromBytePath(path))));
  }

  private catchUp(): Promise<void> {
    return this.changes.catchUp(this.setup.runtime.processes.running);
  }

  async reviewTests(changes: FileChange[]): Promise<TestReview> {
    if (changes.length === 0) return { weakenings: [], testsChanged: [] };
    // The old texts of an earlier turn's changes are in the store too.
    await this.changes.begin(this.turn.signal);
    return (await import("./changed-tests.js")).reviewChangedTests(
      changes,
      this.changes.store,
      this.setup.config.workspace,
    );
  }

  private async end({ error }: Outcome): Promise<void> {
    const { changes } = this;
    const { config, runtime } = this.setup;
    const rollsBack = config.atomic && error !== undefined;
    const jobsAreRunning = runtime.processes.running;
    // Or a background job could write again after the files are put back. In a conversation, jobs outlive the turn.
    if (!config.interactive && (jobsAreRunning || rollsBack)) await runtime.processes.stopAll();
    await changes.catchUp(jobsAreRunning || Boolean(rollsBack));
    await this.restoreProtected();
    if (rollsBack) await this.rollBack();
    const { testsChanged: tests } = await this.reviewTests(changes.byModel);
    if (tests.length > 0) {
      this.warn(`Existing tests changed: ${someOf(tests)}. Look at them, or keep them as they are with --protect.`);
    }
    this.turn.emit({ type: "changed", files: changes.names(changes.byModel), tests });
  }

  private async restoreProtected(): Promise<void> {
    const { all } = this.changes;
    const isProtected = (change: FileChange): boolean =>
      this.protects(fromBytePath(change.path) + (touchesFile(change) ? "" : "/"));
    const files = all.filter(isProtected);
    if (files.length === 0) return;
    // A protected file cannot come back unless its folders do.
    const folders = all.filter(
      (change) =>
        typeOf(change.before) === "folder" &&
        !isProtected(change) &&
        files.some(({ path }) => isInside(change.path, path)),
    );
    const names = await this.revert([...folders, ...files]);
    if (names.length > 0) this.warn(`Put protected files back as they were: ${someOf(names)}.`);
  }

  private async rollBack(): Promise<void> {
    const { all, store } = this.changes;
    if (this.headAtStart && this.headAtStart !== (await this.head())) {
      this.warn(`The run made a commit or changed the branch, which is not put back. HEAD was ${this.headAtStart}.`);
    }
    if (all.length === 0 || !store) return;
    const { workspace, folders } = this.setup.config;
    const patch = keepPatch(await patchOf(all, store, workspace), folders);
    this.turn.emit({ type: "reverted", files: await this.revert(all), patch });
  }

  /** Gives the names of the files that are back as they were. */
  private async revert(changes: FileChange[]): Promise<string[]> {
    const failed = await this.changes.revert(changes);
    if (failed.length > 0) this.warn(`These could not be put back: ${someOf(failed)}.`);
    return this.changes.names(changes).filter((name) => !failed.includes(name));
  }

  private head(): Promise<string> {
    return readHead(this.setup.config.workspace, this.setup.runtime.env);
  }

  private warn(message: string): void {
    this.turn.emit({ type: "warning", message });
  }
}

/** .gitignore has no "./" and no absolute paths, but people type both. */
const asPattern = (given: string, workspace: string): string =>
  isInside(workspace, given)
    ? given.slice(workspace.length) || "*"
    : given.replace(/^\.\/?$/, "*").replace(/^\.\//, "/");
