import type { Config } from "../options/resolve.js";
import { EDITORS } from "../tools/builtin.js";
import type { ToolContext } from "../tools/define.js";
import { loadSkill } from "../tools/load-skill.js";
import { preloadedSkills, projectInstructions, skillList } from "./instructions.js";
import { offersAny } from "./tool-context.js";

/** Told only that it may give up, a weak model does so at once, even on tasks that it can do. */
const WAY_OUT = {
  withTools: 'Never start it with "GIVE_UP: <reason>" unless your tool calls have shown that the task cannot be done.',
  withNone: "Give the answer if there is one. If there is none, make none up: reply GIVE_UP: and the reason.",
};
const EDITING =
  "Only tool calls change files. Read code before you change it, keep changes small and in its style, and end by saying what you changed.";
const PLANNING =
  "You can only read. Study the code, then say exactly what you would change, file by file, and how to check it.";
const SANDBOXED =
  "Commands are sandboxed: only the workspace (not .git) and $TMPDIR can be written; .env looks empty. No command can reach another's processes, so start and test a server within one.";
const ALLOWED =
  "The shell runs only the commands below (a last * stands for any further words) and cd within the workspace. Pipes and lists of them work; setting variables and redirecting to or from files do not.";

export interface PromptParts {
  hasTools: boolean;
  /** What the gates want the model to know: about the work, and about the form of its answer. */
  aboutWork?: string;
  aboutAnswer?: string;
}

/** Says only what a model cannot guess. Nothing in it changes within a day, so that hosts can cache it. */
export function systemPrompt(
  config: Config,
  context: ToolContext,
  { hasTools, aboutWork, aboutAnswer }: PromptParts,
): string {
  const { skills, emit } = context;
  const basics = [
    "You run unattended: nobody can answer questions.",
    "Your last message is all the caller gets and may be piped into a file: give just what was asked for.",
    !config.interactive && (hasTools ? WAY_OUT.withTools : WAY_OUT.withNone),
    hasTools && "Call the tools to look at files and do the work, with relative paths, several at once if you can.",
  ];
  // The workspace's path is left out: weak models miscopy it, and relative paths need none.
  const place = `On ${process.platform}, ${new Date().toISOString().slice(0, 10)}.`;
  const sections = [
    `${basics.filter(Boolean).join(" ")}\n${place}`,
    config.plan ? PLANNING : offersAny(config, EDITORS) && EDITING,
    context.hasShell && context.sandbox && (config.allowNetwork ? SANDBOXED : `${SANDBOXED} There is no network.`),
    context.hasShell && config.allow && `${ALLOWED}\n${config.allow.join("\n")}`,
    aboutWork,
    config.toolset.includes(loadSkill) && skillList(skills),
    ...projectInstructions(config, emit),
    ...preloadedSkills(config.skill ?? [], skills, emit),
    ...(config.appendSystemPrompt ?? []),
    aboutAnswer,
  ];
  return config.secrets.mask(sections.filter(Boolean).join("\n\n"));
}
