import { asArray, asObject, asString, parseJson } from "../core/json.js";
import type { Message } from "../core/messages.js";
import type { Reply } from "../core/model.js";
import { proseOf } from "../core/prose.js";
import type { Tool } from "../core/tools.js";
import { findTool } from "./calls.js";
import { readMarkup, type WrittenCall } from "./markup.js";

/** A tag or token that is only ever written for a call. */
const MARKER =
  /<[^\s<>/]{0,20}(?:(?:tool|function)[_▁-]?(?:call|use|code)|function=|invoke name=|python_tag|start_action|action_start)|\[TOOL_?(?:CALL|REQUEST|USE)|<\|channel\|>\w+ to=|\bto=functions\./i;
/** A marker, or a line that starts as neither a sentence nor Markdown does. */
const START = new RegExp(`${MARKER.source}|^ {0,3}(?:[^\\w\\s\`#*>|"+-]|>>>|[\\w.-]{1,64}(?:[([{:]| ?[<{]))`, "gim");
const FENCED_CALL = /^```tool_(?:code|call)s?\n[^`]*```$/m;
const NARRATED_CALL =
  /^[[(](?:call|us|run|invok|execut)\w{0,4} (?:the )?(?:tool:? |function:? )?([\w-]+) [\w :]{0,30}[{(]/im;
const EXAMPLE_FOLLOWS = /(for example|an example|e\.g\.|looks? like( this)?|such as)\W*$/i;
/** Words about markup, in a sentence that announces no step of the model's own. */
const EXPLAINS =
  /^(?!.*\b(I will|I'll|I need|going to|let me|let's|apologi[sz]e|sorry|correct(ed)? (tool )?call(?=:))\b).*\b(example|format|markup|syntax|shape|written|writes|emits|sends|looks|tags?|calls?)\b/i;
/** A call itself is what the user asks for: not a count of calls, a parser of them, or the call in some file. */
const ASKS_FOR_CALL =
  /\b(show|print|output|give|write|generate|reply with|answer with|convert \w+ (in)?to|what (does|would))( me| only| just)* ((an?|one|example|sample)( example| sample)?( of an?)?( [\w-]+)? tool[ _-]call(?=[.,:?]|$| (that|which|for|to|as|look)\b)|(\w+ ){0,3}(tool|function)[ _-]call (markup|syntax|JSON|XML)(?=[.,:?]|$| (that|which|for|to|look)\b))/im;
/** Keeps the search linear in a reply that quotes markup over and over. */
const MAX_STARTS = 50;

/**
 * Deals with calls that a model wrote into its text. Those that end the reply and have one reading become real calls,
 * and any others a rejection. Markup that the reply explains or quotes, or that the user asked for, stays text.
 */
export function recoverLeakedCalls(
  reply: Reply,
  { tools, messages }: { tools: readonly Tool[]; messages: readonly Message[] },
): Reply {
  if (reply.calls.length > 0 || tools.length === 0 || reply.text === "") return reply;
  const text = reply.text.trimEnd();
  const rejected = {
    ...reply,
    rejection: "It was written as text, so it did not run. Use the tool-calling interface.",
  };
  const soleArgument = (name: string): string => mainArgument(findTool(tools, name));
  const fitsTool = ({ name, args }: WrittenCall): boolean => {
    const tool = findTool(tools, name);
    const keys = Object.keys(args ?? {});
    if (!tool || !args) return false;
    return keys.length === 0
      ? !soleArgument(name)
      : keys.some((key) => key === "path" || key in asObject(tool.parameters.properties));
  };

  if (isKeyedCall(parseJson(text), tools, messages)) return rejected;
  const narrated = NARRATED_CALL.exec(proseOf(text))?.[1];
  if (FENCED_CALL.test(text) || (narrated && findTool(tools, narrated))) {
    return isWanted(text, messages) ? reply : rejected;
  }
  let readTo = 0;
  for (const start of startsIn(text, tools)) {
    if (start < readTo) continue;
    const { calls, end, broken } = readMarkup(text, start, soleArgument);
    readTo = end;
    const [before, opening, after] = [text.slice(0, start), text.slice(start, start + 200), text.slice(end)];
    const marked = MARKER.exec(opening)?.index === 0 || MARKER.test(text.slice(start, end).split(/[{(]/, 1).join());
    const named = /^\W*(?:name"\s*:\s*"|Action: *)([\w-]+)(?:"\s*,\s*"(?:arguments|parameters)"|\s+Action Input:)/.exec(
      opening,
    );
    if (!marked && !calls.some(fitsTool) && !findTool(tools, named?.[1] ?? "")) continue;

    const lead = before.slice(before.lastIndexOf("\n") + 1).trim();
    const midSentence = /[^.!?:>。]$/.test(lead);
    const sentenceGoesOn = /^( +[a-z]|[.,;"'])/.test(after) && !named && !/[>}]$/.test(text);
    if (sentenceGoesOn || (midSentence && (after !== "" || calls.length === 0))) continue;
    if (EXAMPLE_FOLLOWS.test(before.slice(-80)) || isWanted(text.slice(start), messages)) return reply;
    const root = /<\/([\w-]+)>$/.exec(text.slice(-80))?.[1];
    const isXmlDocument = !marked && root && !findTool(tools, root) && !/tool|call/i.test(root) && !text.includes("{");
    if (isXmlDocument) return reply;
    const readable = !broken && calls.length > 0 && calls.every(({ name }) => name !== "");
    if (!readable || midSentence || after !== "") return rejected;
    const recovered = calls.map(({ name, args = {} }) => ({ id: "", name, arguments: JSON.stringify(args) }));
    return { ...reply, text: before.trimEnd(), calls: recovered };
  }
  const inner = recoverLeakedCalls({ ...reply, text: unexplainedFence(text) }, { tools, messages });
  const isCall = inner.calls.length > 0 ? inner.text === "" : isKeyedCall(parseJson(inner.text), tools, messages);
  return isCall ? rejected : reply;
}

/** The name of a tool's first required argument. Empty if it has none. */
const mainArgument = (tool: Tool | undefined): string => asString(asArray(tool?.parameters.required)[0]);

/**
 * Whether `value` has the form {"Bash": {"command": …}}, with a value that the model did not get from the user or a
 * tool. Settings files have that form too, so it is never run.
 */
function isKeyedCall(value: unknown, tools: readonly Tool[], messages: readonly Message[]): boolean {
  const [[name, args] = [], ...others] = Object.entries(asObject(value));
  const tool = tools.find((candidate) => candidate.name === name);
  const main = asObject(args)[mainArgument(tool)];
  if (others.length > 0 || typeof main !== "string") return false;
  return !messages.some(({ role, content }) => role !== "assistant" && content.includes(main));
}

/** What the fence of data that ends `text` holds, unless the line before it presents it as an illustration. */
function unexplainedFence(text: string): string {
  const start = text.lastIndexOf(`\n${text.slice(-3)}`, text.length - 5) + 1;
  const lead = text.slice(0, start).trimEnd().slice(-200).split("\n").at(-1) ?? "";
  if (EXAMPLE_FOLLOWS.test(lead) || EXPLAINS.test(lead)) return "";
  return /^(```|~~~)(?:json|xml|text)?\n([^]*)\1$/.exec(text.slice(start))?.[2] ?? "";
}

/** Where markup may start: outside code, outside any JSON value that is the whole reply, and near a tool's name. */
function startsIn(text: string, tools: readonly Tool[]): number[] {
  if (parseJson(text) !== undefined) return [0];
  const starts: number[] = [];
  for (const { 0: found, index } of proseOf(text).matchAll(START)) {
    const near = text.slice(index, index + 200).toLowerCase();
    if (MARKER.test(found) || tools.some(({ name }) => near.includes(name.toLowerCase()))) starts.push(index);
    if (starts.length === MAX_STARTS) break;
  }
  return starts;
}

/** Whether the user asked to see such markup, or it is copied from an input or a tool's result. */
function isWanted(markup: string, messages: readonly Message[]): boolean {
  const given = messages.filter((message) => message.role === "tool" || (message.role === "user" && !message.note));
  const prompt = given.findLast(({ role }) => role === "user")?.content ?? "";
  const words = prompt
    .slice(0, 2000)
    .split(/\n\n<(?:stdin|file)/, 1)
    .join();
  const tag = /^(<[^<>]{1,40}>|\[\w+\]|Action:)/.exec(markup)?.[0];
  const asksForTag =
    tag !== undefined && ["in", "inside", "between", "as"].some((word) => words.includes(` ${word} ${tag}`));
  // A numbered read holds the markup's lines, but not the markup as a whole.
  const lines = markup.split("\n", MAX_STARTS);
  const copied = given.some(({ content = "" }) => lines.every((line) => content.includes(line)));
  return copied || asksForTag || ASKS_FOR_CALL.test(words);
}
