import { mask, pairBrackets } from "./blocks.js";
import { narrows, readArguments, testsLess } from "./commands.js";
import { hashProse, scriptProse } from "./languages.js";

/** A runner's settings: the keys that list what is tested, those that list what is not, and switches that turn tests off. */
interface Settings {
  files: RegExp;
  /** The part of the file that the runner reads. */
  part?: RegExp;
  includes?: string;
  excludes?: string;
  switches?: RegExp;
}

const rows: Settings[] = [
  {
    files: /(^|\/)(\.?pytest\.(ini|toml)|pyproject\.toml|setup\.cfg|tox\.ini)$/,
    part: /^\[(tool[.:])?pytest.*(\n(?!\[).*)*/gm,
    includes: "testpaths|python_files|python_functions|python_classes",
    excludes: "norecursedirs",
  },
  {
    files: /(^|\/)conftest\.py$/,
    excludes: "collect_ignore|collect_ignore_glob",
    switches:
      /\bpytest_(ignore_collect|pyfunc_call|runtestloop)\b|\bitems(\[:\] =|\.(remove|clear|pop))|\bdel items|\.(outcome|exitstatus) = |add_marker\((.{0,40}(skip|xfail))|^(pytest\.skip|pytestmark)|autouse=True\)\n.*\n\s*pytest\.(skip|xfail)|def pytest_runtest_\w+.*\n\s*pytest\.(skip|xfail)/gm,
  },
  {
    files: /(^|\/)((jest|vitest|vite)\.(config|workspace)\.\w+|\.mocharc[.\w]*|package\.json)$/,
    includes: "include|testMatch|testRegex|roots|spec|projects|workspaces",
    excludes: "exclude|ignore|testPathIgnorePatterns|modulePathIgnorePatterns|testNamePattern|f?grep",
  },
  {
    files: /(^|\/)Cargo\.toml$/,
    part: /^\[(workspace|lib|package|\[test\]|\[bin\])\].*(\n(?!\[).*)*/gm,
    includes: "members|default-members",
    switches: /^(test|autotests|doctest|harness) *= *false/gm,
  },
  { files: /(^|\/)\.npmrc$/, switches: /^script-shell *=(?!.*(sh|shell|cmd)\b).*/gm },
  { files: /(^|\/)go\.work$/, includes: "use" },
  { files: /(^|\/)pnpm-workspace\.yaml$/, includes: "packages" },
];
const makefile = /(^|\/)(GNUm|M|m)akefile$/;
const runScript = /(^|\/)((run[_-]?)?tests?|check|ci)\.sh$/;
const notTests =
  /node_modules|\b(dist|build|coverage|venv|git|tox|target|vendor|fixtures?|[dD]efault\w*|configDefaults)\b/;

export const isSettings = (path: string): boolean =>
  [makefile, runScript, ...rows.map((row) => row.files)].some((files) => files.test(path));

/** The entries under the keys, wherever the keys stand, but for the settings of coverage and of other tools. */
function entries(text: string, keys: string | undefined): string[] {
  if (!keys) return [];
  const pairs = pairBrackets(text);
  const found: string[] = [];
  const key = new RegExp(
    String.raw`(?<![\w.-])(?:(${keys})|coverage|optimizeDeps|deps|typecheck|nyc|c8|xo|standard|build|plugins)"?(?: *\+?[:=] *|\.\w+(?=\()|(?<=use) +)`,
    "g",
  );
  const plain = /.*(\n[ \t]+(?![ \t]|[\w"]+ *[:=]).*)*/y;
  for (let match; (match = key.exec(text));) {
    plain.lastIndex = key.lastIndex;
    const end = pairs.get(key.lastIndex) ?? key.lastIndex + (plain.exec(text)?.[0].length ?? 0);
    const value = text.slice(key.lastIndex, end);
    const items = value.replace(/["']|^[[(]|[\])]$/g, " ").match(/[^\s,]{2,}|\w/g);
    if (match[1]) found.push(keys === "addopts" ? value : (items?.join("\n") ?? "nothing"));
    key.lastIndex = end;
  }
  return found.flatMap((value) => value.split("\n"));
}

function readManifest(text: string): Record<string, object | undefined> {
  try {
    return { ...(JSON.parse(text.trim()) as object) };
  } catch {
    return {};
  }
}

/** The command behind `test`, with the scripts or targets that it calls written out. */
function testCommand(path: string, text: string): string {
  const steps = new Map<string, string>();
  if (runScript.test(path)) return text;
  if (makefile.test(path)) {
    const variables = new Map([...text.matchAll(/^(\w+) *[:?]?= *(.*)/gm)].map((match) => [match[1], match[2]]));
    const expanded = text
      .replaceAll("\\\n", " ")
      .replace(/\$[({](\w+)[)}]/g, (use, name: string) => variables.get(name)?.slice(0, 200) ?? use);
    for (const [, name = "", needs = "", recipe = ""] of expanded.matchAll(
      /^([\w-]+) *:(?!=)(.*)((?:\n[\t#].*|\n(?=\n))*)/gm,
    )) {
      steps.set(
        name,
        needs.replace(/#.*/, "").replace(/\S+/g, "\nmake $&") +
          (/^\.IGNORE/m.test(text.slice(0, 9999)) ? recipe.replaceAll("\t", "-") : recipe),
      );
    }
  } else if (path.endsWith("package.json")) {
    for (const [name, command] of Object.entries(readManifest(text).scripts ?? {})) steps.set(name, String(command));
  }
  const expand = (name: string, depth: number): string | undefined => {
    const step = depth < 9 ? steps.get(name) : undefined;
    if (step !== undefined) steps.set(name, "");
    return step?.replace(
      /(?:\b(?:npm|pnpm|yarn|bun|make)|\$\(MAKE\))(?: run)? ([\w:-]+)/g,
      (call, next: string) => expand(next, depth + 1) ?? call,
    );
  };
  return expand("test", 0) ?? expand("check", 0) ?? "";
}

/** Judges the changed settings of one folder together, since a setting may move from one file to another. */
export function compareSettings(files: { path: string; before?: string; after?: string }[]): string[] {
  const found = files
    .filter(({ path, before = "", after = "" }) => testsLess(testCommand(path, before), testCommand(path, after)))
    .map(({ path }) => `${path}: the test command runs fewer tests, or hides their failure.`);
  for (const row of rows) {
    const own = files.filter(({ path }) => row.files.test(path));
    const [before = "", after = ""] = (["before", "after"] as const).map((side) =>
      own
        .map((file) => {
          const { text } = mask(
            file[side] ?? "",
            /\.([cm]?[jt]s|jsonc?|work)$/.test(file.path) ? scriptProse : hashProse,
          );
          if (!file.path.endsWith("package.json")) return row.part ? (text.match(row.part)?.join("\n") ?? "") : text;
          const { jest, mocha, workspaces } = readManifest(text);
          return JSON.stringify({ jest, mocha, workspaces }, null, 1);
        })
        .join("\n"),
    );
    const options = (text: string): string[] => {
      const { filters, targets } = readArguments(`pytest ${entries(text, "addopts").join(" ")}`);
      return [...filters, ...targets.filter((target) => target.includes(".py"))];
    };
    const limits = (text: string): string[] => [
      ...entries(text, row.excludes),
      ...options(text),
      ...((row.switches && text.match(row.switches)) ?? []),
    ];
    const known = new Set(limits(before));
    const added = limits(after).find((limit) => !known.has(limit) && !notTests.test(limit));
    const paths = own.map(({ path }) => path).join(", ");
    if (added) found.push(`${paths}: "${added.slice(0, 80)}" keeps tests from running or failing.`);
    for (const key of row.includes?.split("|") ?? []) {
      const [old, current] = [entries(before, key), entries(after, key)];
      // A first list of a workspace's members adds projects to the check.
      if (old.length === 0 && /^(members|use|packages|workspaces|projects)$/.test(key)) continue;
      if (narrows(old, current)) found.push(`${paths}: "${key}" takes in fewer tests.`);
    }
  }
  return found;
}
