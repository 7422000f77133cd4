import type { Marker } from "../agent/answer.js";
import type { Gate } from "../agent/gate.js";
import type { Check } from "../checks/detect.js";
import { listOf } from "../core/text.js";
import type { FinishedCall } from "../core/tools.js";
import { CheckGate } from "../gates/check-gate.js";
import { giveUpGate } from "../gates/give-up-gate.js";
import { lostCharacterGate } from "../gates/lost-character-gate.js";
import { maskedAnswerGate } from "../gates/masked-answer-gate.js";
import { NO_CHANGE_INSTRUCTION, noChangeGate } from "../gates/no-change-gate.js";
import { protectGate } from "../gates/protect-gate.js";
import { SchemaGate } from "../gates/schema-gate.js";
import { unreadInputGate } from "../gates/unread-input-gate.js";
import { unusedToolsGate } from "../gates/unused-tools-gate.js";
import { weakenedTestsGate } from "../gates/weakened-tests-gate.js";
import type { Config } from "../options/resolve.js";
import { EDITORS, READERS } from "../tools/builtin.js";
import type { ToolContext } from "../tools/define.js";
import { withoutEmptyLines } from "./result.js";
import { offersAny } from "./tool-context.js";
import type { TurnChanges } from "./turn-changes.js";
import type { TaskMessage } from "./user-message.js";

export interface GateSetup {
  config: Config;
  context: ToolContext;
  changes?: TurnChanges;
  calls: readonly FinishedCall[];
  task: TaskMessage;
  hasDeadline: boolean;
}

export interface TurnGates {
  gates: Gate[];
  markers: Marker[];
  schemaGate?: SchemaGate;
  /** What the model has to know of the gates before it starts. */
  instructions: string[];
}

/** The gates that an answer meets, in order. */
export async function turnGates(setup: GateSetup): Promise<TurnGates> {
  const { config, context, changes, calls, task, hasDeadline } = setup;
  const schemaGate = config.answerSchema && new SchemaGate(config.answerSchema);
  const edits = offersAny(config, EDITORS);
  const mustChange = edits && !config.interactive && !schemaGate;
  const { known, due } = await checksOf(setup);
  const checkGate = new CheckGate({
    checks: () => {
      const checks = due();
      if (checks.length === 0 && edits && config.verify === undefined && changes?.pending.length) {
        context.emit({
          type: "warning",
          message: "Files changed, but no check is known, so nothing verified them. Name one with --verify.",
        });
      }
      return checks;
    },
    printed: config.verify
      ? ({ text }) => withoutEmptyLines(schemaGate?.present({ answer: text }).answer ?? text)
      : undefined,
    variables: () => ({
      AGENT_LOOP_TASK_DIR: config.taskDir,
      AGENT_LOOP_INPUT_FILE: context.temp.save("stdin", task.piped),
    }),
    calls,
    context,
    hasDeadline,
  });
  // What a tool from outside has changed cannot be seen on disk.
  const changedElsewhere = ({ tool, failed }: FinishedCall): boolean =>
    tool.mutates && !failed && !config.toolset.some(({ name }) => name === tool.name);
  const findWeakenings = async (): Promise<string[]> =>
    changes && due().length > 0 ? (await changes.reviewTests(changes.pending)).weakenings : [];

  const mayRemind = !config.interactive && config.maxRounds > 1 && offersAny(config, READERS);

  const gates = [
    giveUpGate,
    changes && protectGate(() => changes.changedProtectedFiles()),
    !config.allowWeakerTests && weakenedTestsGate(findWeakenings),
    checkGate,
    mustChange && noChangeGate(() => Boolean(changes?.pending.length) || calls.some(changedElsewhere)),
    mayRemind && unusedToolsGate(() => calls.length > 0),
    unreadInputGate(task.setAside, calls),
    lostCharacterGate(context.messages),
    schemaGate,
    !config.interactive && maskedAnswerGate(config.secrets),
  ];
  const markers: Marker[] = edits ? ["GIVE_UP", "NO_CHANGE"] : ["GIVE_UP"];
  const commands = listOf(known.map(({ command }) => `\`${command}\``));
  const instructions = [
    commands &&
      `When you finish, ${commands} is run for you and a failure comes back to you, so you need not run it. Never weaken tests to pass it.`,
    config.protect?.length && `Leave these paths as they are: ${config.protect.join(" ")}`,
    mustChange && NO_CHANGE_INSTRUCTION,
  ];
  return {
    gates: gates.filter((gate) => typeof gate === "object"),
    markers: config.interactive ? [] : markers,
    schemaGate,
    instructions: instructions.filter((text) => typeof text === "string"),
  };
}

/** The checks that are `known` when the turn starts, and those that are `due` when the model answers. */
async function checksOf({ config, context, changes }: GateSetup): Promise<{ known: Check[]; due: () => Check[] }> {
  if (config.verify !== undefined || !changes || !context.hasShell || !offersAny(config, EDITORS)) {
    const known = [...new Set(config.verify || [])].map((command) => ({ command, script: command }));
    return { known, due: () => known };
  }
  const { findChecks } = await import("../checks/detect.js");
  const known = findChecks(context, []);
  const due = (): Check[] => {
    // A person is reading, and may only have asked a question.
    if (config.interactive && changes.pending.length === 0) return [];
    const changed = changes.changes.names(changes.pending);
    // The known ones stay, or removing a project's manifest would switch its check off.
    const all = changed.length > 0 ? [...known, ...findChecks({ ...context, emit: () => {} }, changed)] : known;
    return [...new Map(all.map((check) => [check.command, check])).values()];
  };
  return { known, due };
}
