import { isUtf8 } from "node:buffer";
import { hasUtf16Bom } from "../../core/bytes.js";
import { decode } from "../../core/decode.js";
import { messageOf } from "../../core/endings.js";
import { someOf } from "../../core/text.js";
import { ToolError } from "../../core/tools.js";
import type { ToolContext } from "../define.js";
import { encodeLike, NOT_UTF8 } from "./encoding.js";
import { refusePlaceholders } from "./placeholders.js";
import { type Edit, replaceMatches } from "./replace.js";
import { changeFile, type OldFile } from "./save.js";

export async function applyEdits(
  shown: string,
  edits: Edit[],
  context: ToolContext,
  signal: AbortSignal,
): Promise<string> {
  if (edits.length === 0) throw new ToolError("edits is empty. Give at least one {old_string, new_string}.");
  const places: string[] = [];
  const change = ({ path, bytes }: OldFile): Buffer => {
    const old = decode(bytes);
    const utf16 = hasUtf16Bom(bytes);
    if (utf16 && !encodeLike(bytes, old).equals(bytes)) throw new ToolError(NOT_UTF8);
    let content = utf16 ? Buffer.from(old) : bytes;
    for (const [index, edit] of edits.entries()) {
      try {
        if (/[^\0-\x7f]/.test(edit.new_string) && !isUtf8(content)) throw new ToolError(NOT_UTF8);
        const result = replaceMatches(content, edit);
        refusePlaceholders(edit.new_string, old, path);
        content = result.content;
        places.push(result.count > 1 ? `${result.line} (the first of ${result.count} matches)` : `${result.line}`);
      } catch (error) {
        const which = edits.length > 1 ? `Edit ${index + 1} of ${edits.length} failed: ` : "";
        throw new ToolError(which + messageOf(error));
      }
    }
    return utf16 ? encodeLike(bytes, content.toString()) : content;
  };
  await changeFile(shown, { mayCreate: false, change }, context, signal);
  return `Edited ${shown} at line ${someOf(places)}.`;
}
