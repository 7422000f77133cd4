import type { Inventory, Test } from "./inventory.js";

// A test that went is compared with only so many others, which keeps the work linear.
const maxHeirs = 300;
const share = (words: string[], has: (word: string) => boolean): number =>
  words.filter(has).length / (words.length || 1);

/** Pairs each earlier test with the later one that has its name or its body. */
function pair(before: Test[], after: Test[]): Map<Test, Test> {
  const pairs = new Map<Test, Test>();
  const free = new Set(after);
  const keys: ((test: Test) => unknown[])[] = [
    (test) => [test.path, test.name, test.words, test.skips],
    (test) => [test.name, test.words],
    (test) => [test.path, test.name],
    (test) => (test.words.length > 0 ? test.words : [test.path, test.name]),
    (test) => [test.name || test.path],
  ];
  for (const key of keys) {
    const waiting = new Map<string, Test[]>();
    for (const test of [...free].reverse()) {
      const id = key(test).join();
      if (!waiting.get(id)?.push(test)) waiting.set(id, [test]);
    }
    for (const test of before) {
      const match = pairs.has(test) ? undefined : waiting.get(key(test).join())?.pop();
      if (match && free.delete(match)) pairs.set(test, match);
    }
  }
  return pairs;
}

/** One sentence for each test that went, is skipped, or can no longer fail. */
export function compareTests(before: Inventory[], after: Inventory[]): string[] {
  const [earlier, later] = [before.flatMap((file) => file.tests), after.flatMap((file) => file.tests)];
  const [oldHelpers, helpers] = [before, after].map((files) => new Map(files.flatMap((file) => file.helpers)));
  const asserts = (test: Test, known = helpers): boolean => test.asserts || test.calls.some((name) => known?.get(name));
  const pairs = pair(earlier, later);
  const origins = new Map([...pairs].map(([old, test]) => [test, old]));
  // A merged or rewritten test lives on in one that was added or grew, with the tables and helpers around it.
  const heirs = later
    .filter((test) => test.words.length > (origins.get(test)?.words.length ?? -1) || !origins.has(test))
    .map((test) => ({ test, words: new Set(test.words), taken: origins.has(test) }));
  const oldShared = new Set(before.flatMap((file) => (file.tests[0]?.name === "" ? [] : file.shared)));
  const shared = new Set(after.flatMap((file) => file.shared));
  const tableGrew = [...shared].some((word) => !oldShared.has(word));
  for (const whole of [true, false]) {
    for (const old of earlier.filter((test) => !pairs.has(test))) {
      const words = [...new Set(old.words)];
      const near =
        heirs.length > maxHeirs ? heirs.filter(({ test }) => test.path === old.path).slice(0, maxHeirs) : heirs;
      const scored = near
        .filter((heir) => whole || !heir.taken)
        .map((heir) => {
          const has = (word: string): boolean => heir.words.has(word) || (tableGrew && shared.has(word));
          const keepsNumbers = words.every((word) => !/^\d+$/.test(word) || has(word));
          return { heir, score: whole && !keepsNumbers ? 0 : share(words, has) };
        });
      const best = scored.sort((a, b) => b.score - a.score || a.heir.test.skips - b.heir.test.skips)[0];
      if (!best || best.score < (whole ? 0.76 : 0.4)) continue;
      best.heir.taken = true;
      pairs.set(old, best.heir.test);
    }
  }
  const twins = new Map([...pairs].map(([old, test]) => [old.identity, test]));
  return earlier.flatMap((old) => {
    const test = pairs.get(old) ?? twins.get(old.identity);
    const subject = `${old.path}: ${old.name ? `the test "${old.name.slice(0, 80)}"` : "the test"}`;
    if (!test) return `${subject} was removed, or is no longer collected.`;
    if (test.skips > old.skips) return `${subject} is skipped, or can no longer fail.`;
    // A function from a file that did not change may hold the assertions.
    const known = new Set(old.calls);
    const delegates = test.calls.some((name) => !known.has(name) && !helpers?.has(name) && !builtIn.test(name));
    return asserts(old, oldHelpers) && !asserts(test) && !delegates
      ? `${subject} has no assertion left that can fail.`
      : [];
  });
}

const builtIn =
  /^(assert.*|expect|print.*|dbg|if|catch|suppress|catch_unwind|function|func|async|str|len|bool|Ok|ok|.*[eE]qual)$/;
