import { asObject, asString, parseJson } from "../core/json.js";
import type { Message } from "../core/messages.js";
import type { RawCall, Reply } from "../core/model.js";
import type { Tool } from "../core/tools.js";
import { findTool } from "./calls.js";

const CLOSE = "</tool_call>";
/** Qwen sometimes leaves out the opening tag. */
const OPENING = /<tool_call>|<function=/g;
const BETWEEN_BLOCKS = /<\/tool_call>\s*(?=<tool_call>|<function=)/;
const PARAMETER = /<parameter=([^>\s]+)>\n?([^]*?)\n?<\/parameter>/g;
/** Keeps the search linear in a reply that quotes the markup over and over. */
const MAX_OPENINGS = 50;

/**
 * Turns calls that a model wrote into its text into real ones. Only blocks that end the reply outside a code fence
 * and name an offered tool count: anything else may be markup that the model is merely quoting.
 */
export function recoverLeakedCalls(
  reply: Reply,
  { tools }: { tools: readonly Tool[]; messages: readonly Message[] },
): Reply {
  const text = reply.text.trimEnd();
  const closed = text.endsWith(CLOSE);
  if (reply.calls.length > 0 || !(closed || reply.cut)) return reply;
  for (const { index } of [...text.matchAll(OPENING)].slice(0, MAX_OPENINGS)) {
    if (insideFence(text.slice(0, index))) continue;
    const blocks = text.slice(index, closed ? -CLOSE.length : undefined).split(BETWEEN_BLOCKS);
    const calls = blocks.flatMap((block) => parseBlock(block.replace(/^<tool_call>/, "").trim()) ?? []);
    if (calls.length === blocks.length && calls.every(({ name }) => findTool(tools, name))) {
      return { ...reply, text: text.slice(0, index).trimEnd(), calls };
    }
  }
  return reply;
}

const insideFence = (before: string): boolean => (before.match(/^ {0,3}(```|~~~)/gm)?.length ?? 0) % 2 === 1;

function parseBlock(block: string): RawCall | undefined {
  const xmlName = /^<function=([^>\s]+)>/.exec(block)?.[1];
  if (xmlName) {
    if (block.replace(PARAMETER, "").includes(CLOSE)) return undefined;
    const args = Object.fromEntries([...block.matchAll(PARAMETER)].map(([, name = "", value]) => [name, value]));
    return { id: "", name: xmlName, arguments: JSON.stringify(args) };
  }
  const json = parseJson(block);
  if (json === undefined) {
    // Broken JSON that names a tool is a bad call to send back, not an answer to print.
    const name = /^\{\s*"name"\s*:\s*"([^"]+)"/.exec(block)?.[1];
    return name && !block.includes(CLOSE) ? { id: "", name, arguments: block } : undefined;
  }
  const { name, arguments: given, parameters } = asObject(json);
  const args = given ?? parameters ?? {};
  return { id: "", name: asString(name), arguments: typeof args === "string" ? args : JSON.stringify(args) };
}
