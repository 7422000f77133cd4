import { PROVIDER_NAMES } from "../config/profiles.js";
import * as value from "./values.js";

/** One option. Its name gives its flag: `maxRounds` is `--max-rounds`. */
export interface Option {
  type: value.ValueType;
  short?: string;
  /** What follows the flag, as the help shows it. In brackets it may be left out. A switch has none. */
  argument?: string;
  help?: string;
  /** The help for the flag's `--no-` form, where that is worth showing. */
  offHelp?: string;
  /** The environment variable that sets it. */
  variable?: string;
  default?: unknown;
  /** Where it can be given, if not everywhere. `cli` is the flags and settings files; `code` is nowhere outside. */
  only?: "flags" | "cli" | "library" | "environment" | "code";
  /** A batch's saved answers are used again only if this option is the same. */
  shapesAnswer?: boolean;
  /** What a task that was found in the workspace may set it to. Beside these, such a task may only choose fewer tools. */
  fromCheckout?: "any" | "lower" | "on";
  /**
   * A layer that names an option of a choice replaces all that earlier layers named of it. It may name only one, except
   * that a host can have both a provider and a URL.
   */
  choice?: "tools" | "session" | "host";
  /**
   * What becomes of it when a session is resumed. `saved`: the session keeps it. `enforced`: once on, it stays on.
   * `dropped`: it served one run. Any other option is repeated in the printed command that resumes a run.
   */
  resume?: "saved" | "enforced" | "dropped";
}

type Rows = Record<string, Option>;

const isUpTo1000 = (number: number): boolean => Number.isInteger(number) && number >= 1 && number <= 1000;

const TASK = {
  prompt: {
    type: value.text,
    fromCheckout: "any",
    short: "p",
    argument: "text",
    resume: "dropped",
    help: "the task; piped input is added to it, or is the task",
  },
  task: { type: value.text, argument: "name or path", help: "run a task file; -p adds to its prompt" },
  var: { type: value.variables, fromCheckout: "any", argument: "name=value", help: "fill in {{name}} in the prompt" },
  taskDir: { type: value.text, only: "code", resume: "saved" },
  config: {
    type: value.text,
    argument: "file",
    variable: "AGENT_LOOP_CONFIG",
    help: "read options from this YAML file",
  },
  interactive: { type: value.onOff, short: "i", only: "flags", help: "hold a conversation in the terminal instead" },
  file: {
    type: value.texts,
    short: "f",
    argument: "path",
    resume: "dropped",
    help: "attach text, an image or a PDF; - requires stdin",
  },
  stdin: { type: value.onOff, default: true, only: "cli", offHelp: "leave stdin untouched" },
  cwd: { type: value.text, short: "C", argument: "dir", default: ".", help: "act as if started there" },
  appendSystemPrompt: {
    type: value.oneOrMore,
    shapesAnswer: true,
    fromCheckout: "any",
    argument: "text",
    help: "add instructions",
  },
  bare: {
    type: value.onOff,
    shapesAnswer: true,
    fromCheckout: "on",
    resume: "enforced",
    help: "take nothing from the workspace's settings (for untrusted checkouts)",
  },
} as const satisfies Rows;

const MODEL = {
  model: {
    type: value.slug,
    shapesAnswer: true,
    fromCheckout: "any",
    short: "m",
    argument: "slug",
    variable: "AGENT_LOOP_MODEL",
    resume: "saved",
    help: "the model, or free for a chain of free ones (default: AGENT_LOOP_MODEL)",
  },
  fallbackModel: {
    type: value.commaList,
    fromCheckout: "any",
    argument: "a,b",
    help: "where to go on when a model is congested, down or withdrawn",
  },
  provider: {
    type: value.oneOf(...PROVIDER_NAMES),
    shapesAnswer: true,
    argument: "name",
    variable: "AGENT_LOOP_PROVIDER",
    choice: "host",
    help: "openrouter (default), openai, anthropic, gemini, ollama and more",
  },
  baseUrl: {
    type: value.url,
    choice: "host",
    argument: "url",
    variable: "AGENT_LOOP_BASE_URL",
    help: "another OpenAI-compatible host; its key is AGENT_LOOP_API_KEY",
  },
  reasoning: {
    type: value.oneOf("none", "minimal", "low", "medium", "high", "xhigh", "max", "default"),
    shapesAnswer: true,
    fromCheckout: "any",
    argument: "effort",
    help: "none, minimal, low, medium, high, xhigh, max or default",
  },
  temperature: {
    type: value.numberThat("a number from 0 to 2", (number) => number >= 0 && number <= 2),
    shapesAnswer: true,
    fromCheckout: "any",
    argument: "n",
    help: "from 0 to 2",
  },
  protocol: {
    type: value.oneOf("chat", "responses"),
    argument: "name",
    help: "chat or responses, in place of the provider's",
  },
  extraBody: {
    type: value.requestFields,
    shapesAnswer: true,
    argument: "JSON",
    help: "fields to merge into every request",
  },
  header: { type: value.headers, argument: "Name: value", help: "a header for every request; ${VAR} is expanded" },
  openRouterBaseUrl: { type: value.url, variable: "OPENROUTER_BASE_URL", only: "environment" },
} as const satisfies Rows;

const TOOLS = {
  build: {
    type: value.onOff,
    shapesAnswer: true,
    choice: "tools",
    resume: "saved",
    help: "the coding tool set; the project's tests must pass at the end",
  },
  plan: {
    type: value.onOff,
    shapesAnswer: true,
    choice: "tools",
    resume: "saved",
    help: "the coding tool set without anything that writes or runs",
  },
  tools: {
    type: value.commaList,
    shapesAnswer: true,
    argument: "a,b",
    choice: "tools",
    resume: "saved",
    help: "exactly these tools, or none; MCP names may hold *",
  },
  addDir: { type: value.texts, argument: "dir", help: "let file tools into this folder too" },
  sandbox: {
    type: value.onOff,
    fromCheckout: "on",
    resume: "enforced",
    help: "confine tools: no network, no home folder, no writes elsewhere (Linux)",
  },
  allowNetwork: { type: value.onOff, help: "give sandboxed commands the network" },
  allow: {
    type: value.oneOrMore,
    shapesAnswer: true,
    argument: "pattern",
    resume: "saved",
    help: "run only such commands, as in 'git log *'",
  },
  mcpConfig: { type: value.text, shapesAnswer: true, argument: "file", help: "add the tools of these MCP servers" },
  verify: {
    type: value.commands,
    shapesAnswer: true,
    argument: "command",
    help: "a check that must pass, in any mode",
    offHelp: "run no check",
  },
  protect: { type: value.oneOrMore, shapesAnswer: true, argument: "glob", help: "these paths must end as they began" },
  atomic: { type: value.onOff, help: "if the run fails, put every file back and keep the work as a patch" },
  allowWeakerTests: { type: value.onOff, help: "let the model remove or skip tests" },
  skill: {
    type: value.texts,
    shapesAnswer: true,
    fromCheckout: "any",
    argument: "name",
    help: "load a skill up front",
  },
  customTools: { type: value.toolList, only: "library" },
  tavilyBaseUrl: {
    type: value.url,
    variable: "TAVILY_BASE_URL",
    default: "https://api.tavily.com",
    only: "environment",
  },
} as const satisfies Rows;

const BATCH = {
  each: {
    type: value.oneOf("lines", "jsonl", "csv", "files"),
    fromCheckout: "any",
    argument: "kind",
    help: "run the prompt for each item on stdin: lines, jsonl, csv or files",
  },
  jobs: {
    type: value.numberThat("a whole number from 1 to 1000", isUpTo1000),
    argument: "n",
    help: "items at a time (default: 16, or 1 if files can be edited)",
  },
  rpm: { type: value.positive, argument: "n", help: "requests a minute (default: learnt from the host)" },
  pack: {
    type: value.numberThat("a whole number from 1 to 1000", isUpTo1000),
    fromCheckout: "any",
    argument: "n",
    help: "ask about this many items in one request",
  },
  oversize: {
    type: value.oneOf("search", "split", "fail"),
    shapesAnswer: true,
    argument: "how",
    help: "for input that is too long: search, split or fail",
  },
} as const satisfies Rows;

const LIMITS = {
  maxRounds: {
    type: value.count,
    fromCheckout: "lower",
    argument: "n",
    help: "model replies (default: 8, or 100 with a tool flag)",
  },
  timeout: {
    type: value.duration,
    fromCheckout: "lower",
    argument: "duration",
    help: "for the whole run: 90, 90s, 5m or 1h",
  },
  maxCost: {
    type: value.dollars,
    fromCheckout: "lower",
    argument: "usd",
    help: "start no request once this much is spent",
  },
  maxTokens: { type: value.count, fromCheckout: "lower", argument: "n", help: "output tokens in each reply" },
  maxContextTokens: { type: value.positive, variable: "AGENT_LOOP_MAX_CONTEXT_TOKENS", only: "environment" },
  maxFileOutput: { type: value.positive, variable: "AGENT_LOOP_MAX_FILE_OUTPUT", only: "environment" },
  maxToolOutput: { type: value.positive, variable: "AGENT_LOOP_MAX_TOOL_OUTPUT", only: "environment" },
  stallSeconds: { type: value.positive, variable: "AGENT_LOOP_STALL_SECONDS", default: 300, only: "environment" },
} as const satisfies Rows;

const SESSIONS = {
  continue: {
    type: value.onOff,
    short: "c",
    choice: "session",
    resume: "dropped",
    help: "continue this workspace's latest session",
  },
  resume: {
    type: value.text,
    short: "r",
    argument: "id",
    choice: "session",
    resume: "dropped",
    help: "continue a session by its id, or a unique start of it",
  },
  session: {
    type: value.sessionName,
    argument: "name",
    choice: "session",
    resume: "dropped",
    help: "create or continue a session under this name",
  },
  noSession: { type: value.onOff, variable: "AGENT_LOOP_NO_SESSION", choice: "session", help: "save nothing" },
} as const satisfies Rows;

const OUTPUT = {
  outputFormat: {
    type: value.oneOf("text", "json", "stream-json", "csv"),
    fromCheckout: "any",
    argument: "format",
    default: "text",
    only: "cli",
    help: "text (default), json, stream-json, or with --each csv",
  },
  jsonSchema: {
    type: value.schemaSource,
    fromCheckout: "any",
    argument: "file or JSON",
    help: "the answer must be JSON that is valid under it",
  },
  yesNo: {
    type: value.onOff,
    shapesAnswer: true,
    fromCheckout: "any",
    help: "print a reason; exit 0 for yes and 5 for no",
  },
  quiet: {
    type: value.onOff,
    short: "q",
    only: "cli",
    resume: "dropped",
    help: "no activity on stderr, only warnings and errors",
  },
  dryRun: { type: value.onOff, only: "flags", help: "print the options and the first request, and send nothing" },
  debug: { type: value.onOff, only: "cli", resume: "dropped", help: "add stack traces and request summaries" },
} as const satisfies Rows;

/** Each is done in place of a run. */
export const ACTIONS = {
  listFreeModels: { type: value.onOff, only: "flags", help: "the free models" },
  listModels: { type: value.onOff, only: "flags", help: "all the other models" },
  listSkills: { type: value.onOff, only: "flags", help: "the skills that can be loaded" },
  listTasks: { type: value.onOff, only: "flags", help: "the tasks that can be run" },
  listSessions: { type: value.onOff, only: "flags", help: "saved sessions, this workspace's first" },
  show: {
    type: value.optionalText,
    argument: "[id]",
    only: "flags",
    help: "a session as text (default: this workspace's latest)",
  },
  diff: {
    type: value.optionalText,
    argument: "[id]",
    only: "flags",
    help: "the patch of its last run that changed files",
  },
  undo: { type: value.optionalText, argument: "[id]", only: "flags", help: "revert that run" },
  completion: {
    type: value.oneOf("bash", "zsh", "fish"),
    argument: "shell",
    only: "flags",
    help: "a completion script for bash, zsh or fish",
  },
  quota: { type: value.onOff, only: "flags", help: "the key's spend, cap and free requests left" },
} as const satisfies Rows;

/** By their headings in the help. */
export const GROUPS: Record<string, Rows> = {
  "Task:": TASK,
  "Model:": MODEL,
  "Tools (default: read and Bash):": TOOLS,
  "Many items:": BATCH,
  "Limits:": LIMITS,
  "Sessions (every run is saved):": SESSIONS,
  "Output:": OUTPUT,
  "In place of a run:": ACTIONS,
};

const TABLE = { ...TASK, ...MODEL, ...TOOLS, ...BATCH, ...LIMITS, ...SESSIONS, ...OUTPUT, ...ACTIONS };
type Table = typeof TABLE;

export type OptionName = keyof Table;
export const OPTIONS: Record<OptionName, Option> = TABLE;
export const OPTION_NAMES = Object.keys(TABLE) as OptionName[];

type ValueOf<Name extends OptionName> = NonNullable<ReturnType<Table[Name]["type"]["parse"]>>;
type NamesWith<Fields> = { [Name in OptionName]: Table[Name] extends Fields ? Name : never }[OptionName];

/** Checked values. Those with a default are always there. */
export type Options = { [Name in OptionName]?: ValueOf<Name> } & {
  [Name in NamesWith<{ default: unknown }>]: ValueOf<Name>;
};

/** The options as a program passes them. */
export type LibraryOptions = {
  [Name in Exclude<OptionName, NamesWith<{ only: "flags" | "cli" | "environment" | "code" }>>]?: Parameters<
    Table[Name]["type"]["parse"]
  >[0];
};

export const flagOf = (name: string): string => `--${name.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`)}`;
