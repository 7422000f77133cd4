import stringWidth from "fast-string-width";
import { wrapAnsi } from "fast-wrap-ansi";
import type { MarkedToken, Token, Tokens } from "marked";
import { head } from "../core/text.js";
import { bold, cyan, dim, italic } from "../terminal/style.js";

export function clip(line: string, width: number): string {
  const [start = ""] = wrapAnsi(head(line, width * 2), width - 1, { hard: true, wordWrap: false, trim: false }).split(
    "\n",
  );
  return stringWidth(line) > width ? `${start}…` : line;
}

const wrap = (text: string, width: number): string[] => wrapAnsi(text, Math.max(width, 8), { hard: true }).split("\n");

/** marked's tokens as lines of at most `width` columns, but for code, which is left whole for copying. */
export function renderBlocks(tokens: Token[], width: number, gap = [""]): string[] {
  const blocks = tokens.map((token) => renderBlock(token as MarkedToken, width)).filter((lines) => lines.length > 0);
  return blocks.flatMap((lines, index) => (index > 0 ? [...gap, ...lines] : lines));
}

function renderBlock(token: MarkedToken, width: number): string[] {
  switch (token.type) {
    case "space":
    case "checkbox":
      return [];
    case "heading":
      return wrap(bold(inline(token.tokens)), width);
    case "paragraph":
    case "text":
      return wrap(inline(token.tokens ?? [token]), width);
    case "code":
      return token.text.split("\n").map((line) => `  ${cyan(line.replaceAll("\t", "    "))}`);
    case "blockquote":
      return renderBlocks(token.tokens, width - 2).map((line) => `${dim("│")} ${line}`);
    case "list":
      return token.items.flatMap((item, index) => {
        const marker = `${token.ordered ? `${Number(token.start) + index}.` : "•"} ${item.task ? `[${item.checked ? "x" : " "}] ` : ""}`;
        const lines = renderBlocks(item.tokens, width - marker.length, []);
        return (lines.length > 0 ? lines : [""]).map(
          (line, i) => (i === 0 ? marker : " ".repeat(marker.length)) + line,
        );
      });
    case "table":
      return table(token, width);
    case "hr":
      return [dim("─".repeat(width))];
    default:
      return wrap(token.raw.trimEnd(), width);
  }
}

function inline(tokens: Token[]): string {
  const parts = (tokens as MarkedToken[]).map((token, index) => {
    switch (token.type) {
      // In talk about code, __init__ and 2*3*4 are more likely than emphasis.
      case "strong":
        return token.raw.startsWith("_") ? token.raw : bold(inline(token.tokens));
      case "em":
        return /\w$/.test(tokens[index - 1]?.raw ?? "") ? token.raw : italic(inline(token.tokens), token.raw);
      case "codespan":
        return cyan(token.text, `\`${token.text}\``);
      case "link":
        return token.text === token.href ? token.href : `${inline(token.tokens)} (${token.href})`;
      case "escape":
        return token.text;
      case "checkbox":
        return "";
      default:
        return token.raw;
    }
  });
  return parts.join("");
}

/** In columns if it fits, and otherwise one record after another. */
function table({ header, rows }: Tokens.Table, width: number): string[] {
  const names = header.map(({ tokens }) => bold(inline(tokens)));
  const cells = rows.map((row) => row.map(({ tokens }) => inline(tokens)));
  const widths = names.map((name, i) =>
    cells.reduce((most, row) => Math.max(most, stringWidth(row[i] ?? "")), stringWidth(name)),
  );
  if (widths.reduce((sum, each) => sum + each + 2, -2) > width) {
    return cells.flatMap((row) => ["", ...row.flatMap((cell, i) => wrap(`${names[i]}: ${cell}`, width))]).slice(1);
  }
  const rule = widths.map((each) => dim("─".repeat(each)));
  const pad = (cell: string, i: number): string => cell + " ".repeat((widths[i] ?? 0) - stringWidth(cell));
  return [names, rule, ...cells].map((row) => row.map(pad).join("  ").trimEnd());
}
