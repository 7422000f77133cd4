import { diffLines } from "diff";
import { asArray, asObject, asString, type JsonObject } from "../core/json.js";
import { plural } from "../core/text.js";
import { dim, green, plain, red } from "../terminal/style.js";
import { clip } from "./markdown.js";

const MAX_LINES = 12;

/** The lines that a call of an editing tool removed and added. */
export function editDiff({ content, edits, ...edit }: JsonObject, width: number): string[] {
  const pairs = content === undefined ? asArray(edits ?? [edit]).map(asObject) : [{ new_string: content }];
  const lines = pairs.flatMap((pair: JsonObject) => {
    const changes =
      diffLines(asString(pair.old_string), asString(pair.new_string), { ignoreNewlineAtEof: true, timeout: 200 }) ?? [];
    return changes
      .filter(({ added, removed }) => added || removed)
      .flatMap(({ added, value }) =>
        value
          .replace(/\n$/, "")
          .split("\n")
          .map((text) => ({ added, text })),
      );
  });
  const shown = lines.slice(0, MAX_LINES).map(({ added, text }) => {
    const line = `  ${added ? "+" : "-"} ${plain(text).replaceAll("\t", "  ")}`;
    return (added ? green : red)(clip(line, width));
  });
  return lines.length > MAX_LINES ? [...shown, dim(`  … ${plural(lines.length - MAX_LINES, "more line")}`)] : shown;
}
