import { createReadStream, fstatSync, readFileSync, type Stats, statSync } from "node:fs";
import { abortable, within } from "../core/abort.js";
import { type RunError, usageError } from "../core/endings.js";
import type { Emit } from "../core/events.js";
import { type Input, MAX_INPUT_BYTES, readInput, tooLarge } from "../system/input.js";

const SILENT_SOCKET_MS = 1000;
const SILENT_PIPE_MS = 2000;

export interface StdinUse {
  /** `-f -` was given. */
  required: boolean;
  hasPrompt: boolean;
  emit: Emit;
  /** Ends the run, for input that comes after it was given up on. */
  stop: (error: RunError) => void;
}

export async function readStdin(use: StdinUse, signal: AbortSignal): Promise<Input | undefined> {
  const stats = fstatSync(0);
  // Looked at first, because making `process.stdin` takes time.
  if (stats.isCharacterDevice() && stats.rdev === statSync("/dev/null").rdev) return undefined;
  if (stats.isCharacterDevice() && process.stdin.isTTY && !use.required) return undefined;
  if (stats.isDirectory()) throw usageError("stdin is a folder.", "Redirect a file, or pass --no-stdin.");
  return abortable(stats.isFile() ? readFile(use, stats) : readPipe(use, stats), signal);
}

/** In `while read line; do agent-loop …; done < file`, reading on would swallow the loop's other lines. */
async function readFile({ required }: StdinUse, { size }: Stats): Promise<Input> {
  const begun = usageError(
    "stdin is a file that something else, such as a `while read` loop, has begun to read.",
    "Pass --no-stdin to leave it alone, or -f - to send the rest of it.",
  );
  // Linux can tell without reading. Elsewhere it shows as a short read.
  if (!required && process.platform === "linux" && !/^pos:\s+0$/m.test(readFileSync("/proc/self/fdinfo/0", "utf8"))) {
    throw begun;
  }
  if (size > MAX_INPUT_BYTES) throw tooLarge("stdin");
  const stream = createReadStream("", { fd: 0, autoClose: false, highWaterMark: 1024 ** 2 });
  const input = await readInput(stream, required);
  if (!required && process.platform !== "linux" && stream.bytesRead < size) throw begun;
  return input;
}

async function readPipe({ required, hasPrompt, emit, stop }: StdinUse, stats: Stats): Promise<Input | undefined> {
  const warn = (message: string): void => emit({ type: "warning", message });
  const chunks = process.stdin[Symbol.asyncIterator]() as AsyncIterator<Buffer, undefined>;
  let next = chunks.next();

  // A Node parent leaves its child's stdin open as a socket, whether or not it means to write.
  if (hasPrompt && !required && stats.isSocket() && !(await within(SILENT_SOCKET_MS, next))) {
    warn("stdin is open but silent, so the run goes on without it. Pass --no-stdin to skip this wait.");
    const late = usageError("Input came on stdin after the run had started without it.", "Pass -f - to wait for it.");
    next.then(
      ({ done }) => done || stop(late),
      () => {},
    );
    return undefined;
  }

  async function* patiently(): AsyncGenerator<Buffer> {
    for (let warned = false; ; next = chunks.next()) {
      if (!warned && !(await within(SILENT_PIPE_MS, next))) {
        warned = true;
        warn("Still waiting for stdin to end. Pass --no-stdin if there is no input.");
      }
      const { done, value } = await next;
      if (done) return;
      yield value;
    }
  }
  return readInput(patiently(), required);
}
