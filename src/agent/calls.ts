import { asObject, isObject, JSON_STRING, type JsonObject, parseJson } from "../core/json.js";
import type { ToolCall } from "../core/messages.js";
import type { RawCall, Reply } from "../core/model.js";
import { oneLine, randomId } from "../core/text.js";
import type { Tool } from "../core/tools.js";
import { plain } from "./aliases.js";
import { conform, type Findings, signature } from "./arguments.js";

/** A call that is valid to store, and either its tool or the reason it will not run. */
export type PlannedCall = { call: ToolCall } & ({ tool: Tool } | { fault: string });

/** Names for one job. A call by either goes to whichever built-in tool is on offer. */
const TWINS = [
  ["bash", "runcommand"],
  ["read", "readfile"],
  ["write", "writefile"],
  ["edit", "editfile"],
];

export function findTool(tools: readonly Tool[], name: string): Tool | undefined {
  const bare = plain(name.replace(/^(functions?|tools?|default_api)[.:]/, ""));
  const twins = TWINS.find((names) => names.includes(bare));
  const alike = tools.filter((tool) => plain(tool.name) === bare);
  if (alike.length > 1) return alike.find((tool) => tool.name === name);
  return alike[0] ?? tools.find((tool) => tool.accepted && twins?.includes(plain(tool.name)));
}

/** Repairs a reply's calls. `usedIds` holds the conversation's ids, and gains the new ones. */
export function planCalls({ calls, cut }: Reply, tools: readonly Tool[], usedIds: Set<string>): PlannedCall[] {
  return calls.flatMap((raw, index) => {
    const tool = findTool(tools, raw.name);
    const name = tool?.name ?? (raw.name.replace(/[^\w-]/g, "_").slice(0, 64) || "unknown");
    const { id, reasoning } = raw;
    const call = (args: JsonObject): ToolCall => ({ id: claimId(id, usedIds), name, args, reasoning });
    // A call that was cut off must not run even if it parses, because some hosts complete the JSON.
    if (cut && index === calls.length - 1) {
      const fault = "Not run: the output token limit cut this call off. Send less in each call.";
      return [{ call: call({}), fault }];
    }
    const objects = parseArguments(raw.arguments);
    if (!tool) return [{ call: call(objects?.[0] ?? {}), fault: unknownTool(raw, tools) }];
    const usage = `${name} takes ${signature(tool.parameters)}.`;
    if (!objects) {
      const fault = `The arguments are not a valid JSON object: ${oneLine(raw.arguments, 200)}\n${usage}`;
      return [{ call: call({}), fault }];
    }
    return objects.map((given): PlannedCall => {
      const faults: string[] = [];
      const found: Findings = { given, faults, unknown: tool.accepted && [] };
      const args = asObject(conform(given, tool.accepted ?? tool.parameters, found));
      const unknown = oneLine(found.unknown?.join(", ") ?? "", 200);
      if (unknown && tool.mutates) faults.push(`${name} does not take ${unknown}, so it did not run`);
      if (faults.length === 0) return { call: call(args), tool: unknown ? sayingIgnored(tool, unknown) : tool };
      return { call: call(given), fault: `Invalid arguments: ${faults.join("; ")}.\n${usage}` };
    });
  });
}

const sayingIgnored = (tool: Tool, names: string): Tool => ({
  ...tool,
  async run(args, signal) {
    const result = await tool.run(args, signal);
    return { ...result, content: `${result.content}\n[ignored, as ${tool.name} does not take them: ${names}]` };
  },
});

/** A raw line break or tab in a string can only mean itself. One after a backslash has two readings, and stays. */
const escapeRawWhitespace = (json: string): string =>
  json.replace(new RegExp(JSON_STRING, "g"), (literal) =>
    literal.replace(/\\[^]|[\n\r\t]/g, (part) => (part.length > 1 ? part : JSON.stringify(part).slice(1, -1))),
  );

function unknownTool({ name }: RawCall, tools: readonly Tool[]): string {
  const choices = tools.length > 0 ? `Use one of: ${tools.map((tool) => tool.name).join(", ")}.` : "Answer in text.";
  return `There is no tool named "${oneLine(name, 80)}". ${choices}`;
}

/** A missing or repeated id gets a new one, in the nine-character form that the strictest host wants. */
function claimId(given: string, used: Set<string>): string {
  const id = given === "" || used.has(given) ? randomId(9) : given;
  used.add(id);
  return id;
}

/** The distinct objects in `text`, or undefined if it holds anything else. */
function parseArguments(written: string): JsonObject[] | undefined {
  const text = parseJson(written) === undefined ? escapeRawWhitespace(written) : written;
  if (/^\s*(null)?\s*$/.test(text)) return [{}];
  const whole = parseJson(text);
  if (typeof whole === "string") return parseArguments(whole);
  if (whole !== undefined) return isObject(whole) ? [whole] : undefined;

  const objects = new Map<string, JsonObject>();
  let depth = 0;
  let start = 0;
  for (const { 0: token, index } of text.matchAll(new RegExp(`${JSON_STRING}|[{}]`, "g"))) {
    if (token === "{") depth++;
    if (token === "}") depth--;
    if (token !== "}" || depth > 0) continue;
    const object = parseJson(text.slice(start, index + 1));
    if (!isObject(object)) return undefined;
    objects.set(JSON.stringify(object), object);
    start = index + 1;
  }
  return text.slice(start).trim() === "" ? [...objects.values()] : undefined;
}
