import { readdirSync, readFileSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { onDisk, shownPath, statOf } from "../changes/byte-path.js";
import type { ObjectStore } from "../changes/object-store.js";
import { bearsOnTests, isTestFile, reviewTests } from "../checks/weakening/review.js";
import { type FileChange, touchesFile, typeOf } from "../core/file-change.js";

const MAX_BYTES = 8 * 1024 ** 2;

export type TestReview = ReturnType<typeof reviewTests>;

/** Loads the old and the present text of the changed files that bear on tests, and has them judged. */
export async function reviewChangedTests(
  changes: FileChange[],
  store: ObjectStore | undefined,
  workspace: string,
): Promise<TestReview> {
  const name = ({ path }: FileChange): string => shownPath(workspace, path);
  // Of several changes to one path, the oldest knows how it began.
  const oldest = new Map(changes.toReversed().map((change) => [change.path, change]));
  const relevant = [...oldest.values()].filter((change) => touchesFile(change) && bearsOnTests(name(change)));
  const texts = new Map<string | undefined, string>();
  for await (const [blob, content] of store?.read(relevant.flatMap(({ before }) => before?.blob ?? [])) ?? []) {
    if (content.length <= MAX_BYTES) texts.set(blob, new TextDecoder().decode(content));
  }
  const isUnknown = ({ before }: FileChange): boolean => typeOf(before) === "file" && !texts.has(before?.blob);
  const files = relevant
    .filter((change) => !isUnknown(change) && typeOf(change.before) !== "link")
    .map((change) => ({ path: name(change), before: texts.get(change.before?.blob), after: textNow(change.path) }));
  // A deleted test file counts as moved to an unchanged copy of it in the same folder.
  const deleted = relevant.filter(({ path }) => !statOf(path));
  const lost = new Set(deleted.flatMap(({ before }) => texts.get(before?.blob) ?? []));
  const copies = [...new Set(deleted.map(({ path }) => dirname(path)))]
    .filter((folder) => statOf(folder)?.isDirectory())
    .flatMap((folder) => readdirSync(onDisk(folder), "latin1").map((entry) => join(folder, entry)))
    .filter((path) => !oldest.has(path) && isTestFile(shownPath(workspace, path)) && lost.has(textNow(path) ?? ""))
    .map((path) => ({ path: shownPath(workspace, path), after: textNow(path) }));
  const { weakenings, testsChanged } = reviewTests([...files, ...copies]);

  // Without its old text, all that can be told of a test file is that it has changed or gone.
  const unknown = relevant.filter((change) => isUnknown(change) && isTestFile(name(change)));
  const mayHaveMoved = files.some(({ path, before }) => before === undefined && isTestFile(path));
  const gone = mayHaveMoved ? [] : unknown.filter(({ path }) => !statOf(path));
  return {
    weakenings: [...weakenings, ...gone.map((change) => `${name(change)} was removed.`)],
    testsChanged: [...testsChanged, ...unknown.map(name)].sort(),
  };
}

function textNow(path: string): string | undefined {
  try {
    const stats = statSync(onDisk(path));
    return stats.isFile() && stats.size <= MAX_BYTES ? new TextDecoder().decode(readFileSync(onDisk(path))) : undefined;
  } catch {
    return undefined;
  }
}
