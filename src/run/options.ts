import type { Env } from "../config/env.js";
import { usageError } from "../core/endings.js";
import type { CustomTool } from "../core/tools.js";

/** One run's configuration. Each option is named after its flag. */
export interface RunOptions {
  prompt?: string;
  model?: string;
  /** The workspace. */
  cwd: string;
  /** Where settings and keys are read from, and what commands inherit. */
  env: Env;
  fallbackModel?: string[];
  baseUrl?: string;
  /** Paths of text files, images and PDFs to attach. */
  file?: string[];
  maxRounds?: number;
  /** Seconds, or a duration such as `"5m"`. */
  timeout?: number | string;
  maxCost?: number;
  maxTokens?: number;
  reasoning?: string;
  appendSystemPrompt?: string;
  bare?: boolean;
  build?: boolean;
  plan?: boolean;
  /** Exactly these built-in tools. */
  tools?: string[];
  addDir?: string[];
  /** The check to run, or false for none. */
  verify?: string | false;
  skill?: string[];
  sandbox?: boolean;
  mcpConfig?: string;
  customTools?: CustomTool[];
  /** A schema, its JSON text, or the path of a file that holds it. */
  jsonSchema?: string | Record<string, unknown>;
  yesNo?: boolean;
  continue?: boolean;
  resume?: string;
  session?: string;
  noSession?: boolean;
}

const EFFORTS = ["none", "minimal", "low", "medium", "high", "xhigh", "max", "default"];

export const flagOf = (option: string): string => `--${option.replace(/[A-Z]/g, (c) => `-${c.toLowerCase()}`)}`;

export function checkOptions(options: RunOptions): void {
  for (const name of ["maxRounds", "maxTokens"] as const) {
    const value = options[name] ?? 1;
    if (!Number.isSafeInteger(value) || value < 1) throw usageError(`${flagOf(name)} takes a whole number from 1 up.`);
  }
  for (const name of ["fallbackModel", "file", "tools", "addDir", "skill", "customTools"] as const) {
    if (!Array.isArray(options[name] ?? [])) {
      throw usageError(`The option ${name} takes an array.`, "Put its value in [ ].");
    }
  }
  if (!((options.maxCost ?? 1) > 0)) throw usageError("--max-cost takes an amount in dollars above zero, like 0.25.");
  if (options.verify !== false && options.verify?.trim() === "") {
    throw usageError("--verify takes a command, and this one is blank.");
  }
  if (options.reasoning !== undefined && !EFFORTS.includes(options.reasoning)) {
    throw usageError(`--reasoning takes one of: ${EFFORTS.join(", ")}.`);
  }
}

export function timeoutMs(timeout: RunOptions["timeout"]): number | undefined {
  if (timeout === undefined) return undefined;
  const [, amount, unit] = /^(\d*\.?\d+)([smh]?)$/.exec(String(timeout)) ?? [];
  const ms = Number(amount) * (unit === "h" ? 3600 : unit === "m" ? 60 : 1) * 1000;
  if (ms > 0) return ms;
  throw usageError("--timeout takes a duration above zero, like 90, 90s, 5m or 1h.");
}
