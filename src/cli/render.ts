import { isPublic, type RunEvent } from "../core/events.js";
import type { Layer } from "../options/layer.js";
import type { RunResult } from "../run/result.js";
import { stdout } from "../terminal/output.js";
import { plain } from "../terminal/style.js";

export const wantsJson = ({ outputFormat }: Layer): boolean =>
  outputFormat === "json" || outputFormat === "stream-json";

export function printEvent(event: RunEvent, { outputFormat, dryRun }: Layer): void {
  if (outputFormat === "stream-json" && !dryRun && isPublic(event)) stdout.write(asLine(JSON.stringify(event)));
}

export function printResult(result: RunResult, options: Layer): void {
  const { answer } = result;
  if (wantsJson(options) && !(options.dryRun && !result.error)) stdout.write(resultLine(result, options));
  else if (answer !== null) stdout.write(`${stdout.isTerminal ? plain(answer) : answer}\n`);
}

/** `more` holds further fields, as JSON text. */
export function resultLine(result: RunResult, { jsonSchema }: Layer, more?: string): string {
  const { answer } = result;
  // The answer is the data as the model wrote it, long numbers included.
  const json =
    jsonSchema === undefined || answer === null
      ? JSON.stringify(result)
      : JSON.stringify({ ...result, data: 0 }).replace(',"data":0,', () => `,"data":${answer},`);
  return asLine(more ? `${json.slice(0, -1)},${more}}` : json);
}

/** JSON may hold controls and line separators raw; this does not. Written at once, so that parallel runs can share a file. */
const asLine = (json: string): string =>
  `${json.replace(/[\x7f-\x9f\u2028\u2029]/g, (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`)}\n`;
