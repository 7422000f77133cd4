import { resolve } from "node:path";
import { type Command, forEachChild, parse, type SyntaxNode } from "unbash";
import { head } from "../../core/text.js";
import { Denial } from "../../core/tools.js";
import { isInside, realPath, under } from "../../system/paths.js";
import { fixedText } from "./fixed-text.js";
import { isJudgeable } from "./judgeable.js";

export interface AllowPattern {
  text: string;
  words: string[];
  /** Whether any further words may follow. */
  open: boolean;
}

/** Each `cd` that may fail doubles the folders to follow. */
const MAX_FOLDERS = 64;

/** Throws a `Denial` unless all that `script` can run, when it starts in the real folder `start`, is allowed. */
export function judge(script: string, start: string, workspace: string, patterns: AllowPattern[]): void {
  function refuse(text: string, why: string): never {
    const list = patterns.map((pattern) => `\`${pattern.text}\``).join(", ");
    throw new Denial(`Not run: \`${head(text, 200)}\` ${why}. You may run ${list ? `only: ${list}` : "nothing"}.`);
  }

  function enter(folders: string[], text: string): string[] {
    if (folders.length > MAX_FOLDERS) refuse(text, "is one cd too many");
    if (!folders.every((folder) => isInside(workspace, realPath(folder)))) refuse(text, "may leave the workspace");
    return folders;
  }

  /** Gives the folders that the shell may be in once the command has succeeded. */
  function run(command: Command, folders: string[], text: string, looping: boolean): string[] {
    const words = [command.name, ...command.args].map(fixedText);
    const [name, target] = words;
    if (name !== "cd") {
      const matches = ({ words: wanted, open }: AllowPattern): boolean =>
        (open || words.length === wanted.length) && wanted.every((word, index) => word === words[index]);
      return patterns.some(matches) ? folders : refuse(text, "is not allowed");
    }
    if (!target || target.startsWith("-") || words.length > 2 || looping) {
      refuse(text, "must name one fixed folder, outside any loop");
    }
    // Bash takes `..` from the path as written, and if that fails, from where its links lead.
    const reached = folders.flatMap((folder) => [resolve(folder, target), realPath(under(folder, target))]);
    return enter([...new Set(reached)], text);
  }

  /** Gives every folder that the shell may be in after the node. */
  function visit(node: SyntaxNode, before: string[], source: string, looping: boolean, sure = false): string[] {
    const own = (node.type === "Script" && node.source) || source;
    const text = own.slice(node.pos, node.end);
    if (!isJudgeable(node)) refuse(text, "cannot be judged: use plain commands, and no redirection to a file");
    const repeats = looping || node.type === "While" || node.type === "For";
    // In `cd a && b`, b runs only if the cd has succeeded.
    const chained = node.type === "AndOr" && !node.operators.includes("||");
    const passed = new Set(before);
    let folders = before;
    forEachChild(node, (child) => {
      folders = visit(child, folders, own, repeats, chained);
      for (const folder of folders) passed.add(folder);
    });
    if (node.type === "Subshell" || node.type === "Script") return before;
    if (node.type !== "Command") return [...passed];
    const after = run(node, before, text, looping);
    return sure ? after : [...new Set([...before, ...after])];
  }

  // Bash joins the lines before it reads a token, which the parser does not always do.
  if (/[^ ]\\\n/.test(script)) refuse(script, "needs a space before each backslash that ends a line");
  visit(parse(script), enter([start], `cd ${start}`), script, false);
}
