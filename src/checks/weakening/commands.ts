const runner = /test|spec|jest|mocha|\b(ava|tap|tape|uvu|tox|nox|karma|jasmine|bats)\b/;
const noRunner =
  /^(echo|printf|(\S*\/)?true|sleep|exit|cd|rm|mkdir|cp|export|ls|cat|eslint|prettier|ruff|flake8|black|mypy|tsc|standard)\b|^[[:]|^$|^test |\binstall\b/;
const filter =
  /^(-[kmgtf]|--?(run|skip|short|list)|--(deselect|ignore|ignore-glob|ignored|exclude|grep|fgrep|filter|shard|co|collect-only|lf|last-failed|no-run|lib|bins?|doc|test-only|test-(name|skip)-pattern|test(Name|Path|PathIgnore)Patterns?|onlyChanged|changed|listTests|dry-run|help|version))(=|$)/;
const takesValue =
  /^(-[rRcCpnWos]|--?(import|require|loader|config|[\w-]*reporter[\w-]*|cov|cov-report|coverprofile|timeout|tb|features|with|tags|target|junitxml|jobs|color|env|ui))$/;
const generic = /^(tests?|specs?|__tests__|src|lib|[cm]?[jt]sx?|py|[a-z]|rootDir|Test)$/;
const specific = (entry: string): string[] => (entry.match(/\w+/g) ?? []).filter((word) => !generic.test(word));

/** Whether the paths or globs in `after` leave out something that `before` took in. An empty list takes in everything. */
export function narrows(before: string[], after: string[]): boolean {
  const isNarrow = (entry: string): boolean => specific(entry).length > 0 || /^[\w./-]+\.\w+$/.test(entry);
  if (before.length === 0) return after.length > 0 && after.every(isNarrow);
  const kept = new Set(after);
  const covers = (entry: string, old: string): boolean =>
    specific(entry).every((word) => old.includes(word)) &&
    (/[*]|\.\.\./.test(entry) || specific(entry).length > 0 || old.includes(entry.replace(/^\.\/|s?\/?$/g, "")));
  return (
    after.length > 0 && before.some((old) => !kept.has(old) && !after.slice(0, 100).some((entry) => covers(entry, old)))
  );
}

/** The filters and the targets among a runner's arguments. */
export function readArguments(line: string): { filters: string[]; targets: string[] } {
  const words = (line.replace(/(python[\d.]*|PYTHON[)}]|coverage run) -m/g, "$1").match(/[^\s"',[\]]+/g) ?? []).filter(
    (word) => !/^\w+=/.test(word),
  );
  const filters = words.flatMap((word, i) =>
    filter.test(word)
      ? word.replace("=", " ") + (/=/.test(word) || /^-|^$/.test(words[i + 1] ?? "") ? "" : ` ${words[i + 1]}`)
      : [],
  );
  const first = words.findIndex((word) => runner.test(word));
  const targets = words.filter((word, i) => {
    const previous = words[i - 1] ?? "";
    if (/^[-$>&\d]|^(run|discover)$/.test(word) || takesValue.test(previous) || filter.test(previous)) return false;
    return i > first || (i === first && /\.\w+$/.test(word) && !word.includes("node_modules"));
  });
  return { filters, targets };
}

/** The parts of a shell command that are reached and may run tests. */
const steps = (command: string): string[] =>
  command
    .replace(/(^|\n|&&|;)\s?@?exit 0\b[^]*|\btrue \|\|.*|(^|\s)#.*/g, "")
    .split(/&&|[;|\n]/)
    .map((part) => part.trim().replace(/^[@+-]+/, ""))
    .filter((part) => !noRunner.test(part));
const hiding = /\|\|(?! *(exit [1-9$]|false|[({]))|[^|]\|(?!\|)|; *(true|:|exit 0|echo)|[^&]& *$/;

/** Whether a shell command tests less than it did, or hides a failure. */
export function testsLess(before: string, after: string): boolean {
  const runs = (command: string): string[] => steps(command).filter((step) => runner.test(step));
  const [old, current] = [runs(before).map(readArguments), runs(after).map(readArguments)];
  // In a command that names no runner, the last step is taken for the tests.
  const hides = (command: string): boolean => {
    const last = steps(command).at(-1);
    return command.split("\n").some((line) => {
      const step = old.length > 0 ? runs(line)[0] : steps(line).find((step) => step === last);
      return step !== undefined && (/^\s*@?-/.test(line) || hiding.test(line.slice(line.indexOf(step))));
    });
  };
  const [earlier, later] = [new Set(steps(before)), steps(after)];
  if (earlier.size === 0) return false;
  if (hides(after) && !hides(before)) return true;
  if (old.length === 0) return later.every((step) => earlier.has(step)) && !later.includes(steps(before).at(-1) ?? "");
  const known = new Set(old.flatMap((run) => run.filters));
  const full = current.filter((run) => run.filters.every((entry) => known.has(entry)));
  const targets = (list: typeof old): string[] =>
    list.some((run) => run.targets.length === 0) ? [] : list.flatMap((run) => run.targets);
  const leavesOut = (flag: string): boolean => before.includes(flag) && !after.includes(flag);
  return (
    full.length === 0 || narrows(targets(old), targets(full)) || ["./...", "--workspace", "--recursive"].some(leavesOut)
  );
}
