import { formatSeconds, shellWord } from "../../core/text.js";
import { type Job, TIMED_OUT } from "../../system/shell.js";
import type { ToolContext } from "../define.js";
import type { Output } from "../truncate.js";

export interface Timeouts {
  usual: number;
  cap: number;
}

export const chooseTimeout = (asked: number | undefined, { usual, cap }: Timeouts): number =>
  asked !== undefined && asked > 0 ? Math.min(asked, cap) : usual;

/** The shell enters `cwd` itself: a sandbox that lacks a folder would silently start in another. */
export async function startIn(cwd: string | undefined, command: string, context: ToolContext): Promise<Job> {
  const { shell, boundary, workspace, allowed } = context;
  const folder = cwd ? boundary.locate(cwd) : workspace;
  if (allowed) (await import("./allow.js")).judge(command, folder, workspace, allowed);
  // With CDPATH, a cd could lead elsewhere than where it was judged to.
  const env = allowed && { CDPATH: undefined };
  return shell.start(cwd ? `cd ${shellWord(folder)} || exit; ${command}` : command, { env });
}

/** The job's output so far, below a heading. */
export function outputOf(job: Job, heading: string): Output {
  const output = job.output.read();
  return { ...output, text: heading + output.text };
}

/** A job's result. With no exit code its time ran out, and it is ended here. */
export async function resultOf(job: Job, code: number | undefined, timeoutMs: number): Promise<Output> {
  if (code === 0) return outputOf(job, "");
  if (code === undefined) await job.stop();
  const cause = code === undefined ? ` timed out after ${formatSeconds(timeoutMs)} and was killed.` : "";
  return { ...outputOf(job, `ERROR (Exit Code ${code ?? TIMED_OUT}):${cause}\n`), failed: true };
}
