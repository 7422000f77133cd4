import { ToolError } from "../../core/tools.js";

const MAX_COMMENT_CHARS = 160;
const OWN_NOTICE =
  /\[(truncated(: showing |: the middle was cut|: stopped at \d|(:| at) \d+ characters|\]$)|Showing lines \d+-\d+ of \d|Unchanged since you read it)/m;
const NUMBERED = /^ *\d+\t/m;

/** A comment, an aside in brackets, or an ellipsis that is no spread operator. */
const ASIDE = /^(\/\/|\{?\/\*|#|<!--|--|;|%|[[(]?(\.{3}|…)\s|[[(][a-z]+ [a-z ]+\.*[\])]$)/i;
const ELLIPSIS = /^[^a-z]*(\.{3}|…)|(\.{3}|…)[^a-z]*$/i;
const REST = "(rest|remainder|remaining|existing|previous|original|other|same|unchanged|everything else)";
const CODE = "(code|file|functions?|methods?|class(es)?|implementation|contents?|imports|tests|lines|config|logic)";
const KEPT = "(unchanged|omitted|the same|as before|as is|for brevity|goes here)";
const OPENING = `^((keep|the|all|your) )*${REST}`;
/** Words that say "the old text goes here". They must say it more plainly when no ellipsis does. */
const WITH_ELLIPSIS = new RegExp(`${OPENING}( (of|${CODE}) .*|( \\w+){0,3})$|\\b${KEPT}$`);
const WITHOUT_ELLIPSIS = new RegExp(
  `${OPENING}(( \\w+){0,3} ${CODE})?( (is|are|remains?|stays?))? ${KEPT}$|^rest of (the )?${CODE}( here)?$|omitted for brevity$`,
);

function isPlaceholder(line: string): boolean {
  if (line.length > MAX_COMMENT_CHARS || !ASIDE.test(line)) return false;
  const words = line.toLowerCase().match(/\w+/g)?.join(" ") ?? "";
  return (ELLIPSIS.test(line) ? WITH_ELLIPSIS : WITHOUT_ELLIPSIS).test(words);
}

/** Refuses `text` that only stands for a file's content, unless the `old` content had the same. */
export function refusePlaceholders(text: string, old: string, path: string): void {
  // An example in a code fence may leave things out.
  const outsideFences = text.split(/^ *```/m).filter((_, index) => index % 2 === 0);
  const lines = outsideFences.flatMap((part) => part.split("\n")).map((line) => line.trim());
  const suspects = new Set([...lines.filter(isPlaceholder), ...(OWN_NOTICE.exec(text)?.slice(0, 1) ?? [])]);
  const added = [...suspects].find((suspect) => !old.includes(suspect));
  if (added) throw new ToolError(`"${added}" stands for text that was left out. Write that text itself.`);

  // Rows of data may well start with a number and a tab.
  const isData = /\.(tsv|tab|csv)$/i.test(path) || (old === "" && /(\.(txt|dat|log)|\/[^./]*)$/i.test(path));
  const rows = text.split("\n").filter((line) => line.trim());
  if (!isData && rows.filter((line) => NUMBERED.test(line)).length > rows.length / 2 && !NUMBERED.test(old)) {
    throw new ToolError("Leave out the line numbers: they are not part of the file.");
  }
}
