import { type Block, findBlocks, mask } from "./blocks.js";
import { assertion, type Language } from "./languages.js";

export interface Test {
  path: string;
  name: string;
  /** Its names and values, without its title and the words that all tests share. */
  words: string[];
  /** Its file, its suites and its exact text without its name: equal only for duplicates. */
  identity: string;
  /** How many marks keep it from running or failing: its own, its suites' and its file's. */
  skips: number;
  asserts: boolean;
  calls: string[];
}

export interface Inventory {
  tests: Test[];
  /** Each other function, and whether it asserts. */
  helpers: [string, boolean][];
  /** The words outside all tests, where tables and helpers are. */
  shared: string[];
  focuses: number;
}

const common =
  /^(assert\w*|expect|to[A-Z]\w*|\w*[eE]qual|ok|t|T|testing|self|it|test|def|fn|func|function|async|await|const|let|var|if|is|got|want|result)$/;
const wordsOf = (text: string): string[] =>
  (text.replace(/\bt\.(Error|Fatal).*/g, "").match(/[\p{L}\d_]+/gu) ?? []).filter((word) => !common.test(word));
const constant = /^(\d+|true|false|True|False|None|null|not|to[A-Z]\w*|to|be|\w*[eE]qual|ok|is|t)$/;
const swallowed =
  /\btry\s*\{(?:(?!\btry\b)[^]){0,2000}?\}\s*catch\b[^{}]{0,40}\{[^{}]{0,200}\}|\btry:(?:(?!\btry:)[^]){0,2000}?\bexcept(?: \(?(?:Assertion|Base|Exception).{0,60})?:\s*.*|\bwith [\w.]{0,20}suppress\((?:Assertion|Base|Exception)[^]*|\bif \(?(?:false|False|0)\)?(?::[^]*|\s*\{[^}]{0,2000}\}?| .*)|\blet _ = [\w:]{0,20}catch_unwind[^]*|\|\| (?:true|:)/g;
const tautology = /\bor True\b|\|\| true\b|^(?:\.\w+|!)?[ (]?(\w+)(?:, | ===? |\)\.to\w+\()\1\)?\s*$/;
const earlyReturn = /\breturn(?: None| nil| Ok\(\(\)\))?[ \t]*(?:[;}\n]|$)/;

/** Go builds a file whose name ends in a system, a processor or both only on that platform. */
const goPlatform =
  /_(aix|android|darwin|dragonfly|\w{3,4}bsd|illumos|ios|js|linux|plan9|solaris|wasip1|windows|zos)(?=(?:_(?:386|[a-z]+64\w{0,2}|arm|wasm))?_test\.go$)|_(386|amd64|arm|arm64|loong64|mips\w{0,4}|ppc64\w{0,2}|riscv64|s390x|wasm)(?=_test\.go$)/g;
const here = [process.platform, process.arch.replace("x64", "amd64")];
const isForOtherPlatform = (path: string): boolean =>
  [...path.matchAll(goPlatform)].some(([name]) => !here.includes(name.slice(1)));

/** Whether the code has an assertion that can fail. */
function canFail(code: string): boolean {
  // A handler that asserts or throws again passes the failure on.
  const live = code.replace(swallowed, (found) =>
    /^try/.test(found) && found.slice(found.search(/\b(catch|except)\b/)).search(assertion) >= 0 ? found : "",
  );
  return [...live.matchAll(assertion)].some(({ 0: head, index }) => {
    const rest =
      /^(?:[^;\n]|(?<=[(,[{] *)\n|\n(?= *[.)]))*/.exec(
        live.slice(index + head.length, index + head.length + 200).trimStart(),
      )?.[0] ?? "";
    if (tautology.test(rest)) return false;
    if (!/^(assert|expect|ok|\w*[eE]qual)/.test(head)) return true;
    if (
      head === "expect(" &&
      /^[\w ]*(\([\w, ]*\))?\)\s*$/.test(rest) &&
      !/\)\s*\./.test(live.slice(index, index + 300))
    ) {
      return false;
    }
    return (rest.match(/\w+/g) ?? []).some((word) => !constant.test(word));
  });
}

/** Whether a test returns before it asserts. A return in a function that it defines does not count. */
function returnsEarly(code: string): boolean {
  const start = code.slice(0, Math.max(0, code.search(assertion)));
  return earlyReturn.test(start.split(/=>|\b(?:function|func|def|fn)\b/, 2).join(""));
}

export function takeInventory(path: string, source: string, language: Language): Inventory {
  const { text, code } = mask(source, language.prose);
  const blocks = findBlocks(text, code, language);
  const calls = (part: string): string[] =>
    part.match(/(?<![\w.])\w+(?=!?\()|(?<=\bself\.|\bthis\.)\w+(?=\()|(?<=@)\w+/g) ?? [];
  // Each mark belongs to the innermost block around it, or else to the file (the key -1).
  const owner = new Int32Array(code.length).fill(-1);
  for (const block of blocks) {
    const hook = /autouse|\b(set_?up\w*|TestMain|init)\(/i.test(code.slice(block.start, block.at + 40));
    if (block.kind !== "function" || !hook) owner.fill(block.at, block.start, block.end);
  }
  const marks = new Map<number | string, number>();
  const count = (key: number | string): number => marks.get(key) ?? 0;
  for (const { index } of code.matchAll(language.skip)) {
    // A mark that is given a name applies where that name is used.
    const alias = /\n(?!pytestmark)(\w+) = (?:pytest\.(?=$))?$/.exec(code.slice(Math.max(0, index - 80), index))?.[1];
    // A Rust attribute on something other than a test or a module concerns no test.
    if (code.startsWith("#[", index) && (owner[index] ?? -1) < index) continue;
    const key = (alias && code.startsWith("mark", index) ? alias : owner[index]) ?? -1;
    marks.set(key, count(key) + 1);
  }
  const functions = blocks.filter((block) => block.kind === "function");
  for (const { name, at } of functions) marks.set(name, count(at));
  const fileSkips = count(-1) + Number(/^\/\/(go:build| \+build) /m.test(source) || isForOtherPlatform(path));
  // pytest and unittest pass over a class that is neither named Test… nor derived, and over nested functions.
  const hides = ({ kind, name, at }: Block): boolean =>
    path.endsWith(".py") && (kind !== "suite" || !(name.startsWith("Test") || code[at + name.length + 6] === "("));
  const found = blocks.filter((block) => block.kind === "test");
  // In Python, a later function of the same name replaces an earlier one.
  const latest = new Map(found.map((block) => [`${block.parents.at(-1)?.at} ${block.name}`, block.at]));
  const tests = found.map(({ name, start, at, end, parents }): Test => {
    const replaced = path.endsWith(".py") && latest.get(`${parents.at(-1)?.at} ${name}`) !== at;
    const body = code.slice(at, end).replace(name, "");
    const called = calls(code.slice(start, at) + body);
    const inherited = parents.reduce((sum, parent) => sum + count(parent.at) + Number(hides(parent)), fileSkips);
    const skips = inherited + count(at) + Number(replaced) + Number(returnsEarly(body)) + Number(called.some(count));
    const unnamed = text.slice(start, end).replace(name, "").trim();
    const identity = [path, parents.at(-1)?.at, unnamed].join();
    return { path, name, words: wordsOf(unnamed), identity, skips, asserts: canFail(body), calls: called };
  });
  const shared = wordsOf(
    found.map((test, i) => text.slice(found[i - 1]?.end ?? 0, test.start)).join(" ") + text.slice(found.at(-1)?.end),
  );
  // A script that asserts without declaring tests is one test.
  if (found.length === 0 && !/\.(rs|go)$|help|util|support|setup|common|fixture/.test(path)) {
    const topLevel = functions.some(({ name }) => name === "main")
      ? code
      : code.replace(/\S+/g, (word, at: number) => (owner[at] === -1 ? word : ""));
    if (canFail(topLevel)) {
      tests.push({ path, name: "", words: shared, identity: path, skips: fileSkips, asserts: true, calls: [] });
    }
  }
  const helpers = functions.map(({ name, at, end }): [string, boolean] => [
    name,
    canFail(code.slice(at, end).replace(name, "")),
  ]);
  return { tests, helpers, shared, focuses: (language.focus && code.match(language.focus)?.length) ?? 0 };
}
