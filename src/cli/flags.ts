import { Command, CommanderError, Option as Flag } from "commander";
import { version } from "../../package.json";
import { type RunError, usageError } from "../core/endings.js";
import { flagOf, GROUPS, type Option, type OptionName } from "../options/table.js";
import { stdout } from "../terminal/output.js";

/** A flag as it was typed: its text, or whether a switch is on. */
export type TypedFlag = [name: OptionName, value: string | boolean];

type Parsed = { typed: TypedFlag[]; error?: RunError; shown?: "help or version" };

const EPILOGUE = `
Each switch has a --no- form. Any long flag can be a key in ~/.config/agent-loop/config.yaml.

Examples:
  agent-loop -m free -p "Which Node version does this project need?"
  git diff main | agent-loop -m free --task review
  agent-loop -m free --build --protect test/ -p "Fix the failing tests"
  agent-loop -m free --each csv -p "Label this ticket: {{title}}" < tickets.csv
  agent-loop --provider ollama -m qwen3 -p "Sum up README.md"

Exit codes:
  0      done: a whole answer, and every check passed
  1      refused for good, or no usable reply
  2      wrong flags, input or configuration
  3      rounds, cost or output length ran out, or the model was stuck
  4      the check or the schema fails, or tests or protected files were tampered with
  5      --yes-no, and the verdict is no
  6      not done: the model gave up, changed nothing or left the input unread
  75     worth retrying later: rate limit, outage or network
  124    --timeout
  128+n  ended by signal n`;

/** With `words`, it has no help and only the flags that they may hold, and is quicker to make. */
function program(typed: TypedFlag[], words?: string): Command {
  const command = new Command("agent-loop")
    .usage("-p <text> -m <slug> [options]")
    .description("Runs one task with a model and tools. Only the answer goes to stdout.");
  for (const [heading, options] of Object.entries(GROUPS)) {
    command.optionsGroup(heading);
    for (const [name, option] of Object.entries(options)) {
      const isNeeded = words === undefined || option.short || words.includes(flagOf(name).slice(1));
      if (isNeeded) addFlag(command, name as OptionName, option, typed);
    }
  }
  return command
    .version(version, "-V, --version", "the version")
    .helpOption(words === undefined && "-h, --help", "this text")
    .addHelpText("after", EPILOGUE)
    .configureOutput({ writeOut: (text) => stdout.write(text), outputError: () => {} })
    .exitOverride();
}

/** commander only splits the words and writes the help. The values are checked by the option table. */
function addFlag(
  command: Command,
  name: OptionName,
  { short, argument, help, offHelp, type, only }: Option,
  typed: TypedFlag[],
): void {
  const add = (flag: Flag, switched: boolean): void => {
    command.addOption(flag).on(`option:${flag.name()}`, (text?: string) => typed.push([name, text ?? switched]));
  };
  const placeholder = argument?.startsWith("[") ? argument : argument && `<${argument}>`;
  const spelling = [short && `-${short},`, flagOf(name), placeholder].filter(Boolean).join(" ");
  const repeatable = type.repeatable && !argument?.includes(",") ? " (repeatable)" : "";
  if (help) add(new Flag(spelling, help + repeatable), true);
  else if (offHelp) add(new Flag(spelling).hideHelp(), true);
  if (offHelp) add(new Flag(negated(name), offHelp), false);
  else if (help && !argument && only !== "flags" && name !== "noSession") {
    add(new Flag(negated(name)).hideHelp(), false);
  }
}

export const negated = (name: OptionName): string => flagOf(name).replace("--", "--no-");

/** The flags come even with an `error`, which has to be reported in the format that they ask for. */
export function parseFlags(args: string[]): Parsed {
  const parsed = parse(args, args.join(" "));
  // The help, and the guess at a misspelt flag, need every flag.
  return parsed.error ? parse(args) : parsed;
}

function parse(args: string[], words?: string): Parsed {
  const typed: TypedFlag[] = [];
  try {
    program(typed, words).parse(args, { from: "user" });
    return { typed };
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    return error.exitCode === 0 ? { typed, shown: "help or version" } : { typed, error: explain(error) };
  }
}

function explain({ code, message }: CommanderError): RunError {
  if (code === "commander.excessArguments") {
    return usageError("agent-loop takes no bare arguments.", 'Pass the task in quotes: -p "…".');
  }
  return usageError(message.replace(/^error: (.)/, (_, first: string) => first.toUpperCase()).replace("\n", " "));
}
