import { fstatSync, lstatSync, readdirSync, type Stats, statSync } from "node:fs";
import { listProc } from "../system/processes.js";

const isSame = (a: Stats, b: Stats): boolean => a.ino === b.ino && a.dev === b.dev;

/** Tells a file that stdout or stderr goes to, by a redirection or through a pipe to a program such as `tee`. */
export function outputTest(): (stats: Stats) => boolean {
  const outputs = [fstatSync(1), fstatSync(2)];
  const processes = outputs.some((output) => output.isFIFO()) ? processInputs() : [];
  // The list grows as it is read, which follows the pipeline to its end.
  for (const output of outputs) {
    for (const { pid, input } of processes) {
      if (!output.isFIFO() || !isSame(input, output)) continue;
      outputs.push(...writtenBy(pid).filter((written) => !outputs.some((known) => isSame(known, written))));
    }
  }
  return (stats) => outputs.some((output) => isSame(output, stats));
}

const processInputs = (): { pid: string; input: Stats }[] =>
  orNone(listProc).flatMap((pid) => orNone(() => [{ pid, input: statSync(`/proc/${pid}/fd/0`) }]));

/** A descriptor's link is writable if the file was opened for writing. */
const writtenBy = (pid: string): Stats[] =>
  orNone(() => readdirSync(`/proc/${pid}/fd`))
    .map((fd) => `/proc/${pid}/fd/${fd}`)
    .flatMap((link) => orNone(() => (lstatSync(link).mode & 0o200 ? [statSync(link)] : [])));

/** A process may end at any moment or belong to someone else. */
function orNone<T>(list: () => T[]): T[] {
  try {
    return list();
  } catch {
    return [];
  }
}
