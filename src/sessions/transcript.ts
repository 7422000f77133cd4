import { callsOf, type Message } from "../core/messages.js";
import { oneLine } from "../core/text.js";
import { addUsage, NO_USAGE } from "../core/usage.js";
import type { Entry, Header } from "./entries.js";

const LINE_CHARS = 200;

/** A session as text for a person. Calls, results and the loop's own notes take one line each. */
export function transcript(header: Header, entries: Entry[]): string {
  const lines = [
    `Session ${header.name ? `${header.name} (${header.id})` : header.id} in ${header.workspace}, begun ${header.created}`,
  ];
  const starts = entries.flatMap(({ type }, index) => (type === "run" ? [index] : []));
  for (const [number, start] of starts.entries()) {
    const run = entries.slice(start, starts[number + 1]);
    const summary = summarise(run);
    const steps = run.flatMap((entry) => (entry.type === "end" ? summary : describe(entry, number + 1)));
    lines.push(steps.join("\n"), ...(run.some(({ type }) => type === "end") ? [] : summary));
  }
  return lines.join("\n");
}

function describe(entry: Entry, run: number): string[] {
  switch (entry.type) {
    case "run":
      return ["", `── Run ${run}, on ${entry.settings.model}`];
    case "message":
      return describeMessage(entry.message);
    case "check":
      return [`  check: ${entry.command} · ${entry.exit_code === 0 ? "passed" : `failed (exit ${entry.exit_code})`}`];
    case "context":
      return ["  The context was compacted."];
    case "undo":
      return [`Undone: ${entry.files.join(", ")}${entry.patch ? ` (kept in ${entry.patch})` : ""}`];
    default:
      return [];
  }
}

function describeMessage(message: Message): string[] {
  if (message.role === "tool") return [`    ${oneLine(message.content, LINE_CHARS)}`];
  if (message.role === "user") {
    return [message.note ? `  note: ${oneLine(message.content, LINE_CHARS)}` : `Prompt: ${message.content}`];
  }
  const calls = callsOf(message).map(({ name, args }) => `  ${name} ${oneLine(JSON.stringify(args), LINE_CHARS)}`);
  return [...(message.content ? [`Model: ${message.content}`] : []), ...calls];
}

function summarise(run: Entry[]): string[] {
  const requests = run.filter((entry) => entry.type === "usage");
  const { input_tokens, output_tokens, cost_usd } = requests.reduce((sum, { usage }) => addUsage(sum, usage), NO_USAGE);
  const models = [...new Set(requests.flatMap(({ served }) => served?.model ?? []))];
  const items = run.filter((entry) => entry.type === "item");
  const end = run.find((entry) => entry.type === "end");
  const error = end?.error ? ` (${end.error.kind}): ${oneLine(end.error.message, LINE_CHARS)}` : "";
  return [
    ...(items.length > 0 ? [`Items: ${items.length} asked, ${items.filter((item) => item.error).length} failed`] : []),
    end ? `Ended with exit ${end.exit_code}${error}` : "No ending was recorded.",
    `Served by: ${models.join(", ") || "not reported"}`,
    `Cost: ${cost_usd === null ? "not reported" : `$${cost_usd}`} · tokens: in ${input_tokens} · out ${output_tokens}`,
    ...(end?.files_changed ? [`Changed: ${end.files_changed.join(", ") || "nothing"}`] : []),
  ];
}
