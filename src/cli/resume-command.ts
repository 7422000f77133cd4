import { SECRET_HEADER } from "../config/host.js";
import { Secrets } from "../config/secrets.js";
import { shellWord } from "../core/text.js";
import type { Layer } from "../options/layer.js";
import { flagOf, OPTIONS } from "../options/table.js";
import type { RunResult } from "../run/result.js";
import { negated, type TypedFlag } from "./flags.js";

/** The command that goes on with a run which stopped short, if there is one. */
export function resumeCommand(
  { error, session_id }: RunResult,
  typed: TypedFlag[],
  options: Layer,
): string | undefined {
  // Input that did not fit would not fit on a resume either.
  if (!error || !session_id || ["usage", "context_overflow", "input_unread"].includes(error.kind)) return undefined;
  const isBatch = options.each !== undefined;
  // A task that needs stdin would need the same input again.
  if (!isBatch && options.task && options.file?.includes("-")) return undefined;
  // Without the flags that a session does not keep, a resumed run could skip a check or a limit.
  const words = typed
    .filter(([name]) => OPTIONS[name].resume === undefined || (isBatch && (name === "prompt" || name === "file")))
    .flatMap(([name, value]) => {
      if (name === "header" && SECRET_HEADER.test(String(value))) value = String(value).replace(/:(?!.*\$\{).*/, ": …");
      if (typeof value === "string") return [flagOf(name), shellWord(value)];
      return value ? flagOf(name) : negated(name);
    });
  return new Secrets(process.env).mask(
    ["agent-loop", "-r", session_id, ...words, ...(isBatch ? [] : ["-p Continue"])].join(" "),
  );
}
