import { existsSync, readFileSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { fromBytePath, onDisk, shownPath, statOf } from "../changes/byte-path.js";
import { Changes } from "../changes/changes.js";
import { gitignorePatterns } from "../changes/ignore-rules.js";
import { bearsOnTests, type ChangedFile, isTestFile, reviewTests } from "../checks/weakening/review.js";
import { startError } from "../core/endings.js";
import { type FileChange, touchesFile, typeOf } from "../core/file-change.js";
import { someOf } from "../core/text.js";
import type { Config } from "../options/resolve.js";
import { isInside, resolvedPaths } from "../system/paths.js";
import type { ToolRuntime } from "./tool-runtime.js";
import type { Turn } from "./turn.js";

const MAX_TEST_BYTES = 8 * 1024 ** 2;

export interface TurnChangesSetup {
  config: Config;
  runtime: ToolRuntime;
  /** Where a session keeps the contents of changed files. With none, they go when the run ends. */
  keptIn?: string;
  /** What earlier turns changed and never finished, oldest first. */
  unfinished: FileChange[];
}

/** A turn's changes, as the options and the gates see them: which are protected, and which are to tests. */
export class TurnChanges {
  readonly changes: Changes;
  private readonly protectedPatterns;

  constructor(
    private readonly setup: TurnChangesSetup,
    private readonly turn: Turn,
  ) {
    const { config, runtime, keptIn } = setup;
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
      storeFolder: () => keptIn ?? runtime.temp.path("changes"),
      keeps: keptIn !== undefined,
      emit: turn.emit,
    });
    turn.onEnd(() => this.end().finally(() => this.changes.close()));
  }

  /** With `--protect`, a run starts only if it could put the protected files back. */
  async begin(): Promise<void> {
    if (!this.setup.config.protect?.length) return;
    await this.changes.begin(this.turn.signal);
    if (this.changes.store) return;
    throw startError(
      "config",
      `--protect cannot be enforced. ${this.changes.shortfall}`,
      "Correct that, or leave out --protect.",
    );
  }

  readonly protects = (path: string): boolean => {
    const { workspace, roots } = this.setup.config;
    const root = isInside(workspace, path) ? workspace : roots.find((folder) => isInside(folder, path));
    return root !== undefined && path !== root && this.protectedPatterns.ignores(path.slice(root.length + 1));
  };

  /** The model's changes, with those of earlier turns that it is still finishing. */
  get pending(): FileChange[] {
    return [...this.setup.unfinished, ...this.changes.byModel].filter(({ byCheck }) => !byCheck);
  }

  /** Also catches up with background jobs, for the gates that follow. */
  async changedProtectedFiles(): Promise<string[]> {
    await this.catchUp();
    return this.changes.names(this.changes.byModel.filter(({ path }) => this.protects(fromBytePath(path))));
  }

  private catchUp(): Promise<void> {
    return this.changes.catchUp(this.setup.runtime.processes.running);
  }

  async reviewTests(changes: FileChange[]): Promise<ReturnType<typeof reviewTests>> {
    const name = ({ path }: FileChange): string => shownPath(this.setup.config.workspace, path);
    // Of several changes to one path, the oldest knows how it began.
    const oldest = new Map(changes.toReversed().map((change) => [change.path, change]));
    const relevant = [...oldest.values()].filter((change) => touchesFile(change) && bearsOnTests(name(change)));
    if (relevant.length > 0) await this.changes.begin(this.turn.signal);
    const texts = new Map<string | undefined, string>();
    for await (const [blob, content] of this.changes.store?.read(
      relevant.flatMap(({ before }) => before?.blob ?? []),
    ) ?? []) {
      if (content.length <= MAX_TEST_BYTES) texts.set(blob, new TextDecoder().decode(content));
    }
    const isUnknown = ({ before }: FileChange): boolean => typeOf(before) === "file" && !texts.has(before?.blob);
    const files = relevant
      .filter((change) => !isUnknown(change))
      .map((change): ChangedFile => ({
        path: name(change),
        before: texts.get(change.before?.blob),
        after: textNow(change.path),
      }));
    const { weakenings, testsChanged } = reviewTests(files);
    // Without its old text, all that can be told of a test file is that it has changed or gone.
    const unknown = relevant.filter((change) => isUnknown(change) && isTestFile(name(change)));
    const hasNewTests = files.some(({ path, before }) => before === undefined && isTestFile(path));
    const gone = hasNewTests
      ? []
      : unknown.filter(({ path }) => !statOf(path)).map((change) => `${name(change)} was removed.`);
    return { weakenings: [...weakenings, ...gone], testsChanged: [...testsChanged, ...unknown.map(name)].sort() };
  }

  private async end(): Promise<void> {
    const { changes, turn } = this;
    const warn = (message: string): void => turn.emit({ type: "warning", message });
    await this.catchUp();
    const isProtected = (change: FileChange): boolean =>
      this.protects(fromBytePath(change.path) + (touchesFile(change) ? "" : "/"));
    const files = changes.all.filter(isProtected);
    if (files.length > 0) {
      // A protected file cannot come back unless its folders do.
      const folders = changes.all.filter(
        (change) =>
          !isProtected(change) &&
          typeOf(change.before) === "folder" &&
          files.some(({ path }) => isInside(change.path, path)),
      );
      const failed = await changes.revert([...folders, ...files]);
      if (failed.length > 0) warn(`These protected files could not be put back: ${someOf(failed)}.`);
      else if (files.some(touchesFile)) warn(`Put protected files back as they were: ${someOf(changes.names(files))}.`);
    }
    const { testsChanged: tests } = await this.reviewTests(changes.byModel);
    if (tests.length > 0) {
      warn(`Existing tests changed: ${someOf(tests)}. Look at them, or keep them as they are with --protect.`);
    }
    turn.emit({ type: "changed", files: changes.names(changes.byModel), tests });
  }
}

/** .gitignore has no "./" and no absolute paths, but people type both. */
const asPattern = (given: string, workspace: string): string =>
  isInside(workspace, given)
    ? given.slice(workspace.length) || "*"
    : given.replace(/^\.\/?$/, "*").replace(/^\.\//, "/");

function textNow(path: string): string | undefined {
  try {
    const stats = statSync(onDisk(path));
    return stats.isFile() && stats.size <= MAX_TEST_BYTES
      ? new TextDecoder().decode(readFileSync(onDisk(path)))
      : undefined;
  } catch {
    return undefined;
  }
}
