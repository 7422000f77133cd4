import type { CommandArgument, WordPart } from "unbash";

const isFixed = (part: WordPart): boolean =>
  part.type === "DoubleQuoted" ? part.parts.every(isFixed) : part.type === "Literal" || part.type === "SingleQuoted";

/** The one word that bash will make of this, or undefined if that is known only when it runs. */
export function fixedText(word: CommandArgument | undefined): string | undefined {
  // The parser leaves a tilde as text, but bash expands it in these places.
  if (word?.type !== "Word" || /(^|[=:])~/.test(word.text)) return undefined;
  return (word.parts ?? []).every(isFixed) ? word.value : undefined;
}
