import { spawnSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Denial } from "../../src/core/tools.js";
import { allowPattern } from "../../src/options/allow-patterns.js";
import { judge } from "../../src/tools/shell/allow.js";
import { installed, scratch } from "../support/cli.js";

const base = scratch();
const [work, bin, logs] = ["work", "bin", "logs"].map((name) => join(base, name));
for (const folder of [join(work, "sub/deep"), bin, logs]) mkdirSync(folder, { recursive: true });
symlinkSync(base, join(work, "out"));
symlinkSync(work, join(work, "sub/top"));
const patterns = ["any *", "git status", "git log *", "no", "printf *", "test *", "say 'a b' HEAD~1"].map(allowPattern);

function accepts(script) {
  try {
    judge(script, work, work, patterns);
    return true;
  } catch (error) {
    if (error instanceof Denial) return false;
    throw error;
  }
}

test.each([
  "git status && git log -3 | any -l; no || any &",
  `"git" st'at'us 2>&1 >/dev/null`,
  'say "a b" HEAD~1',
  "any *.js {a,b} ~ \"$HOME\" ${x:-$(no)} ${x%.js} `no` <(git log) $'\\t' # other",
  'any <<EOF\n$(no)\nEOF\nany <<<"$x"',
  'for f in *.js; do if test -f a; then printf "%s\\n" "$f"; fi; done',
  "cd sub && any && cd .. && any",
  "(cd sub; any); cd sub/deep",
  "any \\\n  -l",
])("accepts %j", (script) => expect(accepts(script)).toBe(true));

test.each([
  ...["other", "git", "git status -s", "git $x", "git statu?", "git {log,push}", "./any", "$x", "any; other", "any 'a"],
  ...["x=1 any", "x=1", "any ${x:=1}", "for PATH in .; do any; done", "any {x}>/dev/null", "any() { no; }"],
  ...["any >a", "any <a", "any >&a", "any >$x", "{ any; } >>a", "any &>a", "any >/dev/null$x", "any <<E\n$(other)\nE"],
  ...["any $((x))", "any ${!x}", "any ${x@P}", "any ${x[y]}", "any ${x:y}", "[[ x -eq 1 ]]", "((x))", "coproc any"],
  ...[
    'any "${x:-"$"(other)}"',
    "printf -v PATH .",
    "printf %n PATH",
    "test -v 'a[$(other)]'",
    "test $x",
    "any ${ no; }",
  ],
  ...["cd", "cd -", "cd ..", "cd ~", "cd /", "cd $x", "cd out", "cd sub/top/..", "cd sub; cd ..", "cd -P out"],
  ...["cd sub || cd ..", "! cd sub && cd ..", "(cd sub) && cd ..", "cd sub | any && cd ..", "cd sub; cd top; cd .."],
  ...["any {$,a}[x]", "any {Y..a..3}", "any {a['x']}>/dev/null", "any $\\\n[x]", "(\\\n(any -x))"],
  "cd sub && while any; do cd ..; done",
])("refuses %j", (script) => expect(accepts(script)).toBe(false));

test("a substitution may hold a here-document only in its one command, and not on macOS", () => {
  expect(accepts(`any "$(any <<'E'\nit's $(other) (text)\nE\n)"`)).toBe(process.platform !== "darwin");
  expect(accepts("any $(any <<E; git status; any\nE\n)")).toBe(false);
});

const one = fc.constantFrom;
const weighted = (...pairs) => fc.oneof(...pairs.map(([weight, arbitrary]) => ({ weight, arbitrary })));
/** Fills each `§` of a template with a value of `inner`. */
const filled = (inner, ...templates) =>
  fc
    .tuple(one(...templates), inner, inner, inner)
    .map(([template, ...values]) => template.replace(/§/g, () => values.pop()));

/** Text that runs a program or writes a file wherever bash takes it for code. */
const bait = one(
  ...["other", "$(other)", "`other`", "; other", "\nother\n", "a[$(other)]", ">made", "<(other)", "$", "(other)"],
  ...["'", '"', "\\", "\\\n", ")", "}", "#", "E", "\nE\n", "E)", "\tE", "`", " ", "\\\\", "\r", "$'", "{", "]"],
);
const text = fc.array(bait, { maxLength: 3 }).map((parts) => parts.join(""));
const plain = one(
  ...["a", "-l", "*", "s?b", "{a,b}", "~", "$x", '"$x"', "$_", "${#x}", "'a b'", "\\;", "a#b", "$'\\''"],
);
const risky = one(
  ...[
    "{$,a}{x@P}",
    "{Y..a..3}'$(other)'",
    "{a['x']}>/dev/null",
    "$\\\n[x]",
    "$((x))",
    "$[x]",
    "${!x}",
    "${x@P}",
    "${y[x]}",
    "${x:x}",
    "${y:=a}",
    '$"a"',
    ">made",
    ">&made",
    "<>made",
  ],
);

function wordsOf(script) {
  const inner = weighted([3, plain], [3, filled(script, "$(§)", "$( § )", "`§`", "$(§\n)")], [2, text]);
  return weighted(
    [8, plain],
    [2, one("2>&1", ">/dev/null", "</dev/null", "&>/dev/null", ">&2", "3>&-")],
    [3, filled(text, "'§'", "$'§'", '"§"', "\\§")],
    [
      7,
      filled(inner, "§", '"§"', '"§§"', "§§", "${y:-§}", '"${y:-§}"', '"${x#§}"', "${x/§/§}", "{§,a}", "[§]", "<<<§"),
    ],
    [1, filled(script, "<(§)", ">(§)")],
    [2, filled(text, `"$(any <<'E'\n§\n§\nE\n)"`, "$(any <<E\n§\nE\n)", "$(any <<-E §\n§\nE)", "$(any # §\n)")],
    [1, risky],
  );
}

function scripts(depth) {
  const fixed = weighted(
    [20, one("any", "no", "git status", "git log -1", "'git' \"status\"", "g\\it \\\nstatus", "cd sub", "cd sub/top")],
    [1, one("other", "git push", "git status -s", "x=1 any", "cd ..", "cd out", "$y other", "git s*", "eval other")],
  );
  if (depth === 0) return fixed;
  const script = scripts(depth - 1);
  const word = wordsOf(script);
  const body = weighted([2, word], [1, text]);
  return weighted(
    [2, fixed],
    [8, filled(word, "any §", "any § §", "git log §", "any a §", "printf %s §")],
    [1, filled(word, "git §", "git status §", "§ any", "cd §", "printf § a", "test § §", "any # §\nno")],
    [3, filled(body, "any <<E\n§\nE\nno", "any <<'E'\n§\n§\nE\nno", "any <<-E | any\n\t§\n\tE\nno")],
    [1, filled(body, "any <<E; no; no\n§\nE\nno", "any <<E <<\\F && no\n§\nE\n§\nF\nno")],
    [5, filled(script, "§; §", "§ && §", "§ || §", "§ | §", "§ |& §", "§ & §", "§\n§", "§ && § && cd ..")],
    [3, filled(script, "( § )", "{ §; }", "! §", "time §", "if §; then §; else §; fi", "for f in a b; do §; done")],
    [1, filled(script, "while no; do §; done", "any() { §; }; any", "case a in a) §;; esac", "{ §; } 2>&1")],
  );
}

test("what is accepted, run in real bash, calls nothing off the list and writes no file", () => {
  for (const name of ["any", "git", "no", "other"]) {
    const log = `printf '%s\\0' "$(pwd -P)" ${name} "$@" >${logs}/$$`;
    writeFileSync(join(bin, name), `#!/bin/sh\n${log}\n[ ${name} != no ]\n`, { mode: 0o755 });
  }
  const files = () => [base, work, join(work, "sub")].map((folder) => readdirSync(folder));
  const before = files();
  const bash = installed("bash");
  const counts = { built: 0, accepted: 0, calls: 0 };
  const property = fc.property(scripts(3), (script) => {
    counts.built++;
    if (!accepts(script)) return;
    counts.accepted++;
    // Every process inherits the last pipe, so the call returns only when those in the background have ended too.
    const stdio = ["ignore", "ignore", "ignore", "ignore", "pipe"] as const;
    const env = { PATH: bin, HOME: base, x: "a[$(other)]" };
    spawnSync(bash, ["-c", "--", script], { cwd: work, env, stdio: [...stdio] });
    const calls = readdirSync(logs).map((name) => {
      const call = readFileSync(join(logs, name), "utf8").split("\0").slice(0, -1);
      rmSync(join(logs, name));
      return call;
    });
    const written = [base, work, join(work, "sub")].flatMap((folder, index) =>
      readdirSync(folder).flatMap((name) => (before[index].includes(name) ? [] : [join(folder, name)])),
    );
    for (const path of written) rmSync(path);
    expect(written).toEqual([]);
    for (const [folder, ...words] of calls) {
      expect([work, join(work, "sub")]).toContain(folder);
      expect(words.join("\0")).toMatch(/^(no|git\0status)$|^(any|git\0log)(\0|$)/);
    }
    counts.calls += calls.length;
  });
  fc.assert(property, { numRuns: Number(process.env.ALLOW_CASES ?? 600) });
  if (process.env.ALLOW_CASES) console.log(counts);
  expect(counts.accepted / counts.built).toBeGreaterThan(0.4);
  expect(counts.calls).toBeGreaterThan(counts.accepted);
}, 600_000);

test("with no pattern, a refusal says that nothing may run", () => {
  expect(() => judge("ls", work, work, [])).toThrow("You may run nothing.");
});
