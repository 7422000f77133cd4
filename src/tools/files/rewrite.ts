import { decode } from "../../core/decode.js";
import { ToolError } from "../../core/tools.js";
import type { ToolContext } from "../define.js";
import { encodeLike, NOT_UTF8, withLineEndsOf } from "./encoding.js";
import { refusePlaceholders } from "./placeholders.js";
import type { OldFile } from "./save.js";

const SHOWN_CHARS = 8000;

/** The bytes that put `content` in place of a whole file, if nothing is lost unseen by that. */
export function rewrite({ path, bytes, mark }: OldFile, content: string, context: ToolContext): Buffer {
  const { seenFiles, secrets, messages } = context;
  const old = decode(bytes);
  if (!encodeLike(bytes, old).equals(bytes)) throw new ToolError(NOT_UTF8);
  refusePlaceholders(content, old, path);
  const wasAttached = (): boolean => {
    const block = `">\n${secrets.mask(old).replace(/\n$/, "")}\n</file`;
    return messages().some((message) => message.role === "user" && message.content.includes(block));
  };
  if (mark && old !== "" && old !== content && seenFiles.get(path) !== mark && !wasAttached()) {
    const fault = seenFiles.has(path)
      ? "It has changed since you saw it"
      : "It exists, and you have not read it to its end";
    seenFiles.set(path, mark);
    const next = old.length > SHOWN_CHARS ? "Read it first." : `It holds:\n${old}`;
    throw new ToolError(`${fault}. Edit it, or write it again with all that should stay. ${next}`);
  }
  return encodeLike(bytes, withLineEndsOf(old, content));
}
