import { constants } from "node:os";
import { isatty } from "node:tty";
import { asRunError, interrupted, type RunError } from "../core/endings.js";

/** Each would otherwise end the process with no clean-up. */
const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGUSR2", "SIGALRM"] as const;

/** Turns signals and uncaught errors into a call of `stop`. Returns a function that gives signals their old effect. */
export function catchEndings(stop: (error: RunError) => void): () => void {
  const onSignal = (name: NodeJS.Signals): void => stop(interrupted(name, constants.signals[name]));
  for (const name of SIGNALS) process.on(name, onSignal);
  process.on("uncaughtException", (error) => stop(asRunError(error)));
  return () => SIGNALS.forEach((name) => process.off(name, onSignal));
}

export function exit(code: number): void {
  // A shell stops its loop on Ctrl+C only if the command died of it. It still reports 130.
  if (code === 128 + constants.signals.SIGINT && [0, 1, 2].some(isatty)) process.kill(process.pid, "SIGINT");
  process.exit(code);
}
