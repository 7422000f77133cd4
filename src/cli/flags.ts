import { Command, CommanderError, Option } from "commander";
import { version } from "../../package.json";
import { usageError } from "../core/endings.js";
import type { RunOptions } from "../run/options.js";
import { stdout } from "../terminal/output.js";

export interface Flags extends Partial<Omit<RunOptions, "env">> {
  stdin: boolean;
  quiet?: boolean;
  debug?: boolean;
  listSkills?: boolean;
  listSessions?: boolean;
  listModels?: boolean;
  listFreeModels?: boolean;
}

const EPILOGUE = `
Examples:
  agent-loop -m cohere/north-mini-code:free -p "Which Node version does this project need?"
  git diff | agent-loop -m cohere/north-mini-code:free -p "Write a commit message" > message.txt
  agent-loop -m cohere/north-mini-code:free --build -p "Fix the failing tests"
  agent-loop --base-url http://localhost:11434/v1 -m qwen3 -p "Sum up README.md"

Exit codes:
  0      a whole answer, and every check passed
  1      refused for good, or no usable reply
  2      wrong flags, input or configuration
  3      rounds, cost or output length ran out, or the model was stuck
  4      the check still fails
  75     worth retrying later: rate limit, outage or network
  124    --timeout
  128+n  ended by signal n`;

/** Stricter than `Number`, which reads "" as 0 and "0x10" as 16. The run checks the range. */
const number = (text: string): number => (/^\d*\.?\d+$/.test(text) ? Number(text) : NaN);

const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];
const commaList = (text: string, earlier: string[] = []): string[] => [
  ...earlier,
  ...text.split(",").map((item) => item.trim()),
];

function program(): Command {
  return (
    new Command("agent-loop")
      .usage("-p <text> -m <slug> [options]")
      .description("Runs one task with a model and tools. Only the answer goes to stdout.")
      .optionsGroup("Task:")
      .option("-p, --prompt <text>", "the task; piped input is added to it, or is the task")
      .option("--no-stdin", "leave stdin untouched")
      .option("-C, --cwd <dir>", "act as if started there")
      .option("--append-system-prompt <text>", "add instructions")
      .option("--bare", "take nothing from the workspace's settings (for untrusted checkouts)")
      .optionsGroup("Model:")
      .option("-m, --model <slug>", "the model (default: AGENT_LOOP_MODEL)")
      .option("--base-url <url>", "another OpenAI-compatible host; its key is AGENT_LOOP_API_KEY")
      .option("--reasoning <effort>", "none, minimal, low, medium, high, xhigh or max")
      .optionsGroup("Tools (default: read and Bash):")
      .option("--build", "the coding tool set; changes are verified by the project's tests")
      .option("--plan", "the coding tool set without anything that writes or runs")
      .option("--tools <a,b>", "exactly these tools, or none", commaList)
      .option("--add-dir <dir>", "let file tools into this folder too (repeatable)", collect)
      .option("--verify <command>", "the check that must pass, in any mode")
      .option("--no-verify", "run no check")
      .option("--skill <name>", "load a skill up front (repeatable)", collect)
      .optionsGroup("Limits:")
      .option("--max-rounds <n>", "model replies (default: 8, or 100 with a tool flag)", number)
      .option("--timeout <duration>", "for the whole run: 90, 90s, 5m or 1h")
      .option("--max-cost <usd>", "start no request once this much is spent", number)
      .option("--max-tokens <n>", "output tokens in each reply", number)
      .optionsGroup("Sessions (every run is saved):")
      .option("-c, --continue", "continue this workspace's latest session")
      .option("-r, --resume <id>", "continue a session by its id, or a unique start of it")
      .option("--session <name>", "create or continue a session under this name")
      // Not a negation, or the later of the two flags would silently win.
      .addOption(Object.assign(new Option("--no-session", "save nothing"), { negate: false }))
      .optionsGroup("Output:")
      .option("-q, --quiet", "no activity on stderr, only warnings and errors")
      .option("--debug", "add stack traces and request summaries")
      .optionsGroup("Information:")
      .option("--list-free-models", "the free models")
      .option("--list-models", "all the other models")
      .option("--list-skills", "the skills that can be loaded")
      .option("--list-sessions", "saved sessions, this workspace's first")
      .version(version, "-V, --version", "the version")
      .helpOption("-h, --help", "this text")
      .addHelpText("after", EPILOGUE)
      .configureOutput({ writeOut: (text) => stdout.write(text), outputError: () => {} })
      .exitOverride()
  );
}

/** The flags, or undefined once help or the version has been printed. */
export function parseFlags(args: string[]): Flags | undefined {
  try {
    return program().parse(args, { from: "user" }).opts<Flags>();
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    if (error.exitCode === 0) return undefined;
    if (error.code === "commander.excessArguments") {
      throw usageError("agent-loop takes no bare arguments.", 'Pass the task in quotes: -p "…".');
    }
    throw usageError(
      error.message.replace(/^error: (.)/, (_, first: string) => first.toUpperCase()).replace("\n", " "),
    );
  }
}

/** A command that goes on with a session, with the flags that a session does not remember and cannot do without. */
export function resumeCommand(id: string, { cwd, baseUrl }: Partial<Flags>): string {
  const quote = (text: string): string => (/^[\w./:-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`);
  const flags = [cwd && `-C ${quote(cwd)}`, baseUrl && `--base-url ${quote(baseUrl.replace(/\?.*/, ""))}`];
  return ["agent-loop", ...flags, `-r ${id} -p Continue`].filter(Boolean).join(" ");
}
