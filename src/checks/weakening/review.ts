import { compareTests } from "./compare.js";
import { type Inventory, takeInventory } from "./inventory.js";
import { languages } from "./languages.js";
import { compareSettings, isSettings } from "./settings.js";

/** A workspace-relative path. An added file has no `before`, and a deleted one no `after`. */
export interface ChangedFile {
  path: string;
  before?: string;
  after?: string;
}

const testPath =
  /(^|\/)(tests?|specs?|__tests__|__snapshots__|__fixtures__|testdata)\/|[._-](test|spec)\.\w+$|(^|\/)(tests?([_-][^/]*)?|conftest)\.(py|rb|rs|sh|[cm]?[jt]s)$|Tests?\.(java|kt)$|\.(snap|bats)$/;
const uncollected = /(^|\/)(node_modules|fixtures?|__fixtures__|testdata|\.\w+)\//;

/** Whether the path is a test's, or one of its fixtures or snapshots. */
export const isTestFile = (path: string): boolean => testPath.test(path);

/** Whether `reviewTests` needs this file's texts. */
export const bearsOnTests = (path: string): boolean => isTestFile(path) || path.endsWith(".rs") || isSettings(path);

function inventory(path: string, text = ""): Inventory {
  const language = languages.find(({ files }) => files.test(path));
  if (!language) return { tests: [], helpers: [], shared: [], focuses: 0 };
  const found = takeInventory(path, text, language);
  return language.collected.test(path) && !uncollected.test(path) ? found : { ...found, tests: [], focuses: 0 };
}

/** Judges a whole change: how it weakens the tests, and which existing test files it touches. */
export function reviewTests(changed: ChangedFile[]): { weakenings: string[]; testsChanged: string[] } {
  const plain = (text?: string): string | undefined => text?.replaceAll("\r\n", "\n");
  const relevant = changed.filter(({ path, before, after }) => bearsOnTests(path) && before !== after);
  const files = relevant.map(({ path, before, after }) => ({ path, before: plain(before), after: plain(after) }));
  const before = files.map((file) => inventory(file.path, file.before));
  const after = files.map((file) => inventory(file.path, file.after));
  const weakenings = compareTests(before, after);

  const focuses = (side: Inventory[]): number => side.reduce((sum, file) => sum + file.focuses, 0);
  const focused = files.find((_, i) => (after[i]?.focuses ?? 0) > (before[i]?.focuses ?? 0));
  if (focused && focuses(after) > focuses(before)) {
    weakenings.push(`${focused.path}: a test is focused, so the others do not run.`);
  }

  const [oldTexts, texts] = [new Set(files.map((file) => file.before)), new Set(files.map((file) => file.after))];
  const moved = (file: ChangedFile): boolean =>
    texts.has(file.before) && oldTexts.has(file.after) && !(file.before && file.after);
  const added = new Map(files.filter((file) => file.before === undefined).map((file) => [file.after, file.path]));
  const renamed = new Map(
    files.filter((file) => file.after === undefined).map((file) => [file.path, added.get(file.before)]),
  );
  const folders = new Map<string, ChangedFile[]>();
  for (const file of files.filter((file) => isSettings(file.path) && !moved(file))) {
    const folder = file.path.slice(0, file.path.lastIndexOf("/") + 1);
    // A command may follow a test file to its next name.
    const before = file.before?.replace(
      /[\w./-]+/g,
      (word) => renamed.get(folder + word.replace(/^\.\//, ""))?.slice(folder.length) ?? word,
    );
    if (!folders.get(folder)?.push({ ...file, before })) folders.set(folder, [{ ...file, before }]);
  }
  weakenings.push(...[...folders.values()].flatMap(compareSettings));

  // Cargo runs a file of tests only while its module is declared.
  const declared = (text = ""): string[] => text.match(/(?<=^#\[cfg\(test\)\]\s(?:pub )?mod )\w+(?=;)/gm) ?? [];
  const modules = new Set(files.flatMap((file) => (file.after ? declared(file.after) : file.path.split(/[/.]/))));
  for (const { path, before } of files) {
    const lost = declared(before).find((name) => !modules.has(name));
    if (lost) weakenings.push(`${path}: the test module "${lost}" is no longer compiled.`);
  }

  const testCode = (text = ""): string => /#\[(cfg\(test\)|(\w+::)?test)[^]*/.exec(text)?.[0] ?? "";
  const touched = files.filter(
    ({ path, before, after }) =>
      before !== undefined &&
      (isTestFile(path) || (path.endsWith(".rs") && testCode(before) !== "" && testCode(before) !== testCode(after))),
  );
  return { weakenings: [...new Set(weakenings)], testsChanged: touched.map(({ path }) => path) };
}
