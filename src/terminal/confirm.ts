import { abortable, sleep } from "../core/abort.js";
import { stderr } from "./output.js";
import { plain, yellow } from "./style.js";

const TYPED_AHEAD_MS = 50;

export const formatQuestion = (question: string): string => yellow(`? ${plain(question).replace(/\s/g, " ")}`);
export const isYes = (answer: string): boolean => /^y(es)?$/i.test(answer.trim());

/** Asks on the terminal, in its own line mode, so that Ctrl+C stays a signal. Anything but a yes is a no. */
export async function confirm(question: string, signal: AbortSignal): Promise<boolean> {
  const { stdin } = process;
  // What was typed before the question is no answer to it.
  stdin.resume();
  await sleep(TYPED_AHEAD_MS, signal);
  if (stdin.readableEnded) return false;
  stderr.write(`${formatQuestion(question)} [y/n] `);
  let listener: (line?: Buffer) => void = () => {};
  try {
    const typed = new Promise<Buffer | undefined>((resolve) =>
      stdin
        .on("data", (listener = resolve))
        .on("end", resolve)
        .resume(),
    );
    const answer = String((await abortable(typed, signal)) ?? "");
    if (!answer.endsWith("\n")) stderr.write("\n");
    return isYes(answer);
  } catch (error) {
    stderr.write("\n");
    throw error;
  } finally {
    stdin.off("data", listener).off("end", listener).pause();
  }
}
