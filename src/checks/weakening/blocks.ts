import type { Language } from "./languages.js";

/** A test, a suite or a function. `start` is where its attributes begin, and `at` where it opens. */
export interface Block {
  kind: "test" | "suite" | "function";
  name: string;
  start: number;
  at: number;
  end: number;
  parents: Block[];
}

const blank = (text: string): string => text.replace(/[^\n]/g, " ");
// Blocks nested deeper count as their parent's text, which keeps the work linear.
const maxDepth = 8;

/** Two views of a text, with its offsets: `text` has no comments, and `code` has no string contents either. */
export function mask(source: string, prose: RegExp): { text: string; code: string } {
  const view = (string: (found: string) => string): string =>
    source.replace(prose, (found, comment) => (comment ? blank(found) : string(found)));
  return { text: view(String), code: view((found) => (found.length < 2 ? " " : `"${" ".repeat(found.length - 2)}"`)) };
}

/** Maps the offset of each opening bracket to the offset after its partner. */
export function pairBrackets(code: string): Map<number, number> {
  const pairs = new Map<number, number>();
  const open: number[] = [];
  for (const { 0: bracket, index } of code.matchAll(/[()[\]{}]/g)) {
    if ("([{".includes(bracket)) open.push(index);
    else pairs.set(open.pop() ?? -1, index + 1);
  }
  return pairs;
}

export function findBlocks(text: string, code: string, language: Language): Block[] {
  const pairs = pairBrackets(code);
  const attributes = new Map<number, number>();
  for (const { 0: head, index } of code.matchAll(/@(?!test )[\w.]+\(?|#\[/g)) {
    let next = pairs.get(index + head.length - 1) ?? index + head.length;
    while (/\s/.test(code.charAt(next))) next++;
    attributes.set(next, attributes.get(index) ?? index);
  }
  const endOf = (at: number): number => {
    const indent = /[ \t]*$/.exec(code.slice(Math.max(0, at - 64), at))?.[0].length ?? 0;
    const dedent = new RegExp(`\\n[ \\t]{0,${indent}}\\S`, "y");
    for (let i = at; i < code.length; i++) {
      const close = pairs.get(i);
      dedent.lastIndex = i;
      if (language.ends === "indent" ? dedent.test(code) : /[;)}]/.test(code.charAt(i))) return i;
      if (!close) continue;
      const called = language.ends === "call" && !/^\s*[({:=]/.test(code.slice(close, close + 9));
      if (called || (language.ends !== "indent" && code[i] === "{")) return close;
      i = close - 1;
    }
    return code.length;
  };
  const blocks: Block[] = [];
  let parents: Block[] = [];
  for (const { index: at, groups = {} } of code.matchAll(language.opener)) {
    parents = parents.filter((parent) => parent.end > at);
    if (parents.length > maxDepth) continue;
    const start = attributes.get(at) ?? at;
    const end = endOf(at);
    const title = /"\s*"/.exec(code.slice(at, end));
    const name = groups.name ?? (title ? text.slice(at + title.index + 1, at + title.index + title[0].length - 1) : "");
    const isTest = groups.test ?? language.test?.test(code.slice(start, Math.min(end, at + 200)).split("{")[0] ?? "");
    const block: Block = { kind: groups.suite ? "suite" : isTest ? "test" : "function", name, start, at, end, parents };
    blocks.push(block);
    parents = [...parents, block];
  }
  return blocks;
}
