import { constants } from "node:os";
import { asRunError, interrupted, type RunError, usageError } from "../core/endings.js";
import type { Layers } from "../options/merge.js";
import { gatherInputs } from "../run/run.js";
import type { Activity } from "../terminal/activity.js";
import { stderr, stdout } from "../terminal/output.js";
import { cyan, dim, green } from "../terminal/style.js";
import { banner } from "./banner.js";
import { Chat, say } from "./chat.js";
import { commandError, COMMANDS } from "./slash-commands.js";
import { Keyboard } from "./keyboard.js";

/** Holds a conversation in the terminal until Ctrl+D, and returns the exit code. Errors are shown as they come. */
export async function interact(
  layers: Layers,
  activity: Activity,
  signal: AbortSignal,
  stop: (error: RunError) => void,
): Promise<number> {
  if (!process.stdin.isTTY || !stdout.isTerminal || !stderr.isTerminal) {
    throw usageError("-i needs a terminal on stdin, stdout and stderr.", 'In a script, pass the task with -p "…".');
  }
  const keyboard = new Keyboard(() => stop(interrupted("SIGHUP", constants.signals.SIGHUP)));
  const chat = new Chat(layers, keyboard, activity, signal);
  try {
    const opened = await chat.attempt(async (turn) => {
      await chat.open(turn);
      chat.inputs.push(...(await gatherInputs(chat.config, turn)));
    });
    if (opened.error) return opened.exit_code;
    say(banner(chat));
    if (chat.config.prompt !== undefined) await chat.send(chat.config.prompt);
    await converse(chat);
    return 0;
  } catch (error) {
    if (!signal.aborted || asRunError(signal.reason).kind !== "interrupted") throw error;
    return asRunError(signal.reason).exitCode;
  } finally {
    keyboard.close();
    await chat.close();
    if (chat.sessionId) say(dim(`Saved. To resume: -i -r ${chat.sessionId}`));
  }
}

async function converse(chat: Chat): Promise<void> {
  const prompt = (): string => `${(chat.config.plan ? cyan : green)(chat.mode)} ❯ `;
  const main = { commands: COMMANDS.flatMap(({ names }) => names), onCtrlB: () => chat.toggleMode() };
  for (;;) {
    say("");
    const entry = await chat.editor.read({ prompt, main }, chat.signal);
    if ("line" in entry) await handle(chat, entry.line);
    else if (entry.key === "Ctrl+D") return;
    else say(dim("Ctrl+D quits."));
  }
}

async function handle(chat: Chat, line: string): Promise<void> {
  if (line.trim() === "") return;
  // A path, such as /etc/hosts, starts a message like any other word.
  const [, name, argument = ""] = /^\s*(\/[\w-]*)(?:\s+([^]*))?$/.exec(line) ?? [];
  if (name === undefined) return chat.send(line);
  await chat.attempt(async (turn) => {
    const command = COMMANDS.find(({ names }) => names.includes(name));
    if (!command) throw commandError(`There is no command ${name}.`, "/help lists them; Ctrl+D quits.");
    await command.run(chat, argument.trim(), turn);
  });
}
