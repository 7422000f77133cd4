import { parse } from "unbash";
import { usageError } from "../core/endings.js";
import type { AllowPattern } from "../tools/shell/allow.js";
import { fixedText } from "../tools/shell/fixed-text.js";

export function allowPattern(given: string): AllowPattern {
  const text = given.trim();
  const { commands, errors } = parse(text);
  const command = commands[0]?.command;
  if (!errors?.length && command?.type === "Command" && command.end - command.pos === text.length) {
    const all = [...command.prefix, command.name, ...command.suffix];
    const open = command.args.at(-1)?.text === "*";
    const words = (open ? all.slice(0, -1) : all).map((word) => (word?.type === "Word" ? fixedText(word) : undefined));
    if (words.every((word) => word !== undefined)) return { text, words, open };
  }
  throw usageError(
    `--allow ${JSON.stringify(given)} is not one command in fixed words.`,
    "Write a program, its first words, and a last * for any further ones: --allow 'git log *'. Give each command of a pipe its own --allow.",
  );
}
