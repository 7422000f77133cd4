import { asObject, asString, parseJson } from "../core/json.js";
import type { RawCall, Reply } from "../core/model.js";

const OPEN = "<tool_call>";
const CLOSE = "</tool_call>";

/**
 * Turns calls that a model wrote into its text into real ones. Only blocks that end the reply outside a code fence
 * and name an offered tool count: anything else may be markup that the model is merely quoting.
 */
export function recoverLeakedCalls(reply: Reply, offered: (name: string) => boolean): Reply {
  if (reply.calls.length > 0 || !reply.text.includes(OPEN)) return reply;
  const calls: RawCall[] = [];
  let text = reply.text.trimEnd();
  while (text.endsWith(CLOSE) || (reply.cut && calls.length === 0)) {
    const start = text.lastIndexOf(OPEN);
    if (start < 0 || insideFence(text.slice(0, start))) break;
    const block = text.slice(start + OPEN.length, text.endsWith(CLOSE) ? -CLOSE.length : undefined);
    const call = block.includes(CLOSE) ? undefined : parseBlock(block.trim());
    if (!call || !offered(call.name)) break;
    calls.unshift(call);
    text = text.slice(0, start).trimEnd();
  }
  return calls.length > 0 ? { ...reply, text, calls } : reply;
}

const insideFence = (before: string): boolean => (before.match(/^ {0,3}(```|~~~)/gm)?.length ?? 0) % 2 === 1;

function parseBlock(block: string): RawCall | undefined {
  const xmlName = /^<function=([^>\s]+)>/.exec(block)?.[1];
  if (xmlName) {
    const parameters = block.matchAll(/<parameter=([^>\s]+)>\n?([^]*?)\n?<\/parameter>/g);
    const args = Object.fromEntries([...parameters].map(([, name = "", value]) => [name, value]));
    return { id: "", name: xmlName, arguments: JSON.stringify(args) };
  }
  const json = parseJson(block);
  if (json === undefined) {
    // Broken JSON that names a tool is a bad call to send back, not an answer to print.
    const name = /^\{\s*"name"\s*:\s*"([^"]+)"/.exec(block)?.[1];
    return name ? { id: "", name, arguments: block } : undefined;
  }
  const { name, arguments: given, parameters } = asObject(json);
  const args = given ?? parameters ?? {};
  return { id: "", name: asString(name), arguments: typeof args === "string" ? args : JSON.stringify(args) };
}
