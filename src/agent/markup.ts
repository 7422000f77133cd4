import { asObject, asString, isObject, JSON_STRING, type JsonObject, parseJson } from "../core/json.js";

export interface WrittenCall {
  name: string;
  args?: JsonObject;
}

/** The calls that some markup holds, and where it ends. `broken`: it ends at arguments that cannot be read. */
export interface Reading {
  calls: WrittenCall[];
  end: number;
  broken?: boolean;
}

// Model families differ in their wrappers, but all write a name and then arguments, as a literal or as elements.
const PIECE = new RegExp(
  [
    /<arg_key>(?<key>[^<]*)<\/arg_key>\s*<arg_value>/,
    /<[^\s<>=]{0,30}(?:param|arg)\w{0,9}(?:=| name=)"?(?<parameter>[\w.-]+)[^<>]{0,80}>/,
    /<[^\s<>=]{1,40}(?:=| name=)"?(?<named>[\w.-]+)"?>/,
    /<(?<element>[\w-]+)>/,
    /<[^\s<>]{1,60}>|\[CALL_ID\]\w+|\[\/?[A-Z_]+\]/,
    /(?<literal>[{(])/,
    /(?:to=)?(?:(?:functions|tools|default_api)\.)?(?<word>[a-z_][\w-]*)(?::\d+)?/,
    /[^\w\s."']/,
  ]
    .map(({ source }) => `\\s*(?:${source})`)
    .join("|"),
  "iy",
);
const FILLER =
  /^(((start|end)_)?(tool|function)s?_?(calls?|use|name)?|call(ing)?|invoke|action|input|name|arg(ument)?s|parameters|functools|json|assistant|commentary)$/i;
const STRING = `${JSON_STRING}|'[^'\\\\]*(?:\\\\[^]?[^'\\\\]*)*'?|(?:<escape>|<\\|"\\|>)([^]*?)(?:<escape>|<\\|"\\|>|$)`;
const CONSTANTS: Record<string, string> = { True: "true", False: "false", None: "null" };

/** Reads calls from `start` until the text stops being markup. `soleArgument` names what `<tool>text</tool>` sets. */
export function readMarkup(text: string, start: number, soleArgument: (tool: string) => string): Reading {
  const calls: WrittenCall[] = [];
  let end = start;
  for (;;) {
    PIECE.lastIndex = end;
    const piece = PIECE.exec(text);
    if (!piece) return { calls, end };
    const { key, parameter, named, element = "", literal, word = "" } = piece.groups ?? {};
    const call = calls.at(-1);
    const awaitsArguments = call && !call.args;
    let next = PIECE.lastIndex;
    const sole = soleArgument(element);
    const field = key ?? parameter ?? (call && !sole && !FILLER.test(element) ? element : "");
    if (literal) {
      const from = next - 1;
      next = closingOf(text, from);
      const value = parseLiteral(text.slice(from, next));
      if (!isObject(value)) return { calls, end: from, broken: true };
      if (awaitsArguments) call.args = value;
      else calls.push(...callsIn(value));
    } else if ((field && call) || (sole && !/^\s*[<{]/.test(text.slice(next, next + 80)))) {
      const closing = new RegExp(`</${element || "[^\\s<>]{0,30}(?:param|arg)\\w{0,9}"}>`).exec(text.slice(next));
      if (!closing) return { calls, end, broken: true };
      const value = text.slice(next, next + closing.index).replace(/^\n|\n$/g, "");
      if (sole) calls.push({ name: element, args: { [sole]: value } });
      else if (call) Object.assign((call.args ??= {}), { [field]: value });
      next += closing.index + closing[0].length;
    } else if (named ?? sole) calls.push({ name: named ?? element });
    else if (word && !FILLER.test(word)) {
      // Only a word that arguments or a tag follow is a name; any other starts prose.
      if (awaitsArguments || !/^(\(|[\]>:]*\s*([<[{]|```|\w+ Input:|$))/.test(text.slice(next, next + 80))) {
        return { calls, end };
      }
      calls.push({ name: word });
    }
    end = next;
  }
}

/** Just past the bracket that closes the one at `start`; `start` if none does. */
function closingOf(text: string, start: number): number {
  let depth = 0;
  for (const { 0: token, index } of text.slice(start).matchAll(new RegExp(`${STRING}|[{}()]`, "g"))) {
    if (token === "{" || token === "(") depth++;
    if ((token === "}" || token === ")") && --depth === 0) return start + index + 1;
  }
  return start;
}

/** Reads JSON, Python's keyword arguments, and Gemma's bare keys and string marks. */
function parseLiteral(source: string): unknown {
  const inner = /^\(\s*\{/.test(source) ? source.slice(1, -1) : source.replace(/^\(([^]*)\)$/, "{$1}");
  const tokens = new RegExp(`${STRING}|(\\w+)(\\s*[=:])?`, "g");
  const json = inner.replace(tokens, (token, marked?: string, word?: string, assigned?: string) => {
    if (marked !== undefined) return JSON.stringify(marked);
    if (word) return assigned ? `"${word}":` : (CONSTANTS[word] ?? word);
    const escapes: Record<string, string> = { "\\'": "'", '"': '\\"', "\n": "\\n", "\t": "\\t" };
    return `"${token.slice(1, -1).replace(/\\.|["\n\t]/g, (found) => escapes[found] ?? found)}"`;
  });
  return parseJson(json);
}

/** An object with no name, or with fields beside the name that are no arguments, gives a call that is nameless. */
function callsIn(object: JsonObject): WrittenCall[] {
  if (Array.isArray(object.tool_calls)) return object.tool_calls.flatMap((call) => callsIn(asObject(call)));
  const fields = Object.entries(isObject(object.function) ? object.function : object);
  const field = (key: RegExp): unknown => fields.find(([name]) => key.test(name))?.[1];
  const name = asString(field(/^(name|(tool|function)(_?name)?|action)$/));
  const given =
    field(/^(arg(ument)?s|param(eter)?s|((tool|action)_)?input)$/) ?? (fields.length > 1 ? null : undefined);
  const args = typeof given === "string" ? parseJson(given) : given;
  if (isObject(args)) return [{ name, args }];
  return [given === undefined ? { name } : { name: "", args: {} }];
}
