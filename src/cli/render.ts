import { isPublic, type RunEvent } from "../core/events.js";
import type { Layer } from "../options/layer.js";
import type { RunResult } from "../run/result.js";
import { stdout } from "../terminal/output.js";
import { plain } from "../terminal/style.js";

export const wantsJson = ({ outputFormat }: Layer): boolean =>
  outputFormat === "json" || outputFormat === "stream-json";

export function printEvent(event: RunEvent, { outputFormat, dryRun }: Layer): void {
  if (outputFormat === "stream-json" && !dryRun && isPublic(event)) printLine(JSON.stringify(event));
}

export function printResult(result: RunResult, options: Layer): void {
  const { answer } = result;
  if (!wantsJson(options) || (options.dryRun && !result.error)) {
    if (answer !== null) stdout.write(`${stdout.isTerminal ? plain(answer) : answer}\n`);
  } else if (options.jsonSchema === undefined || answer === null) {
    printLine(JSON.stringify(result));
  } else {
    // The answer is the data as the model wrote it, long numbers included.
    printLine(JSON.stringify({ ...result, data: 0 }).replace(',"data":0,', () => `,"data":${answer},`));
  }
}

/** One write, so that parallel runs can share a file. JSON may hold controls and line separators raw; this does not. */
function printLine(json: string): void {
  stdout.write(
    `${json.replace(/[\x7f-\x9f\u2028\u2029]/g, (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`)}\n`,
  );
}
