import { Command, CommanderError, Option } from "commander";
import { version } from "../../package.json";
import { type RunError, usageError } from "../core/endings.js";
import type { RunOptions } from "../run/options.js";
import { stdout } from "../terminal/output.js";
import type { ListName } from "./lists.js";

export interface Flags extends Partial<Omit<RunOptions, "env">>, Partial<Record<ListName, boolean>> {
  stdin: boolean;
  outputFormat?: string;
  interactive?: boolean;
  quiet?: boolean;
  debug?: boolean;
}

const EPILOGUE = `
Examples:
  agent-loop -m free -p "Which Node version does this project need?"
  git diff | agent-loop -m free -p "Write a commit message" > message.txt
  agent-loop -m free --build -p "Fix the failing tests"
  agent-loop --base-url http://localhost:11434/v1 -m qwen3 -p "Sum up README.md"

Exit codes:
  0      a whole answer, and every check passed
  1      refused for good, or no usable reply
  2      wrong flags, input or configuration
  3      rounds, cost or output length ran out, or the model was stuck
  4      the check or the schema still fails
  5      --yes-no, and the verdict is no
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
      .option("-i, --interactive", "hold a conversation in the terminal instead")
      .option("-f, --file <path>", "attach text, an image or a PDF; - requires stdin (repeatable)", collect)
      .option("--no-stdin", "leave stdin untouched")
      .option("-C, --cwd <dir>", "act as if started there")
      .option("--append-system-prompt <text>", "add instructions")
      .option("--bare", "take nothing from the workspace's settings (for untrusted checkouts)")
      .optionsGroup("Model:")
      .option("-m, --model <slug>", "the model, or free for a chain of free ones (default: AGENT_LOOP_MODEL)")
      .option("--fallback-model <a,b>", "where to go on when a model is congested, down or withdrawn", commaList)
      .option("--base-url <url>", "another OpenAI-compatible host; its key is AGENT_LOOP_API_KEY")
      .option("--reasoning <effort>", "none, minimal, low, medium, high, xhigh, max or default")
      .optionsGroup("Tools (default: read and Bash):")
      .option("--build", "the coding tool set; changes are verified by the project's tests")
      .option("--plan", "the coding tool set without anything that writes or runs")
      .option("--tools <a,b>", "exactly these tools, or none", commaList)
      .option("--add-dir <dir>", "let file tools into this folder too (repeatable)", collect)
      .option("--sandbox", "confine commands and file tools: no network, no writes elsewhere (Linux)")
      .option("--mcp-config <file>", "add the tools of these MCP servers")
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
      .option("--output-format <format>", "text (default), json or stream-json")
      .option("--json-schema <file or JSON>", "the answer must be JSON that is valid under it")
      .option("--yes-no", "print a reason; exit 0 for yes and 5 for no")
      .option("-q, --quiet", "no activity on stderr, only warnings and errors")
      .option("--debug", "add stack traces and request summaries")
      .optionsGroup("Information:")
      .option("--list-free-models", "the free models")
      .option("--list-models", "all the other models")
      .option("--list-skills", "the skills that can be loaded")
      .option("--list-sessions", "saved sessions, this workspace's first")
      .option("--quota", "the key's spend, cap and free requests left")
      .version(version, "-V, --version", "the version")
      .helpOption("-h, --help", "this text")
      .addHelpText("after", EPILOGUE)
      .configureOutput({ writeOut: (text) => stdout.write(text), outputError: () => {} })
      .exitOverride()
  );
}

/** The flags come even with an `error`, which has to be reported in the format that they ask for. */
export function parseFlags(args: string[]): { flags: Flags; error?: RunError; shown?: "help or version" } {
  const command = program();
  const flags = command.opts<Flags>();
  try {
    command.parse(args, { from: "user" });
    return { flags };
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    return error.exitCode === 0 ? { flags, shown: "help or version" } : { flags, error: explain(error) };
  }
}

function explain({ code, message }: CommanderError): RunError {
  if (code === "commander.excessArguments") {
    return usageError("agent-loop takes no bare arguments.", 'Pass the task in quotes: -p "…".');
  }
  return usageError(message.replace(/^error: (.)/, (_, first: string) => first.toUpperCase()).replace("\n", " "));
}
