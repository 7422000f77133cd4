import { abortable } from "../core/abort.js";
import { head } from "../core/text.js";
import type { Launch, Processes } from "./processes.js";

export type Command = [file: string, ...args: string[]];

export interface Listing extends Omit<Launch, "output"> {
  separator: string;
  /** Returns false once it has had enough. */
  onRecord: (record: string) => boolean;
}

/** Runs a program and hands over its output record by record, never holding the whole. */
export async function readRecords(
  processes: Processes,
  [file, ...args]: Command,
  { separator, onRecord, ...launch }: Listing,
  signal: AbortSignal,
): Promise<{ code: number; errors: string }> {
  const { stdout, stderr, exited, stop } = await processes.start(file, args, { ...launch, output: "pipe" });
  let [rest, errors, enough] = ["", "", false];
  stderr?.setEncoding("utf8").on("data", (text: string) => (errors = head(errors + text, 2000)));
  stdout?.setEncoding("utf8").on("data", (text: string) => {
    if (enough) return;
    const records = (rest + text).split(separator);
    rest = records.pop() ?? "";
    enough = !records.every(onRecord);
    if (enough) void stop();
  });
  try {
    const { code, failure } = await abortable(exited, signal);
    return { code: enough ? 0 : code, errors: failure ?? errors.trim() };
  } catch (error) {
    await stop();
    throw error;
  }
}
