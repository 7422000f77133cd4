import { Secrets } from "../config/secrets.js";
import { flagOf } from "../run/options.js";
import type { RunResult } from "../run/result.js";
import type { Flags } from "./flags.js";

/** A session does not remember these, and without them a resumed run could skip a check or a limit. */
const REPEATED = [
  ...["cwd", "baseUrl", "fallbackModel", "addDir", "mcpConfig", "skill", "appendSystemPrompt", "reasoning"],
  ...["verify", "jsonSchema", "yesNo", "outputFormat", "maxRounds", "maxCost", "maxTokens", "timeout"],
] as const;

const quote = (text: string): string => (/^[\w./:-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`);

/** The command that goes on with a run which stopped short, if there is one. */
export function resumeCommand({ error, session_id }: RunResult, flags: Flags): string | undefined {
  // Input that did not fit would not fit on a resume either.
  if (!error || !session_id || error.kind === "usage" || error.kind === "context_overflow") return undefined;
  const words = REPEATED.flatMap((name) =>
    [(flags[name] as string | string[] | number | boolean | undefined) ?? []].flat().flatMap((value) => {
      if (typeof value === "boolean") return value ? flagOf(name) : flagOf(name).replace("--", "--no-");
      return [flagOf(name), quote(String(value))];
    }),
  );
  return new Secrets(process.env).mask(["agent-loop", "-r", session_id, ...words, "-p Continue"].join(" "));
}
