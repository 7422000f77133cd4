import { hash } from "node:crypto";
import { usageError } from "../core/endings.js";
import { asObject, parseJson } from "../core/json.js";
import type { Config } from "../options/resolve.js";
import { OPTION_NAMES, OPTIONS } from "../options/table.js";
import { fillIn, placeholdersIn, variableOf } from "../options/template.js";
import type { Question } from "../run/ask.js";
import { type Input, readAttachment } from "../system/input.js";
import { foldName, type Item, itemError } from "./item.js";

export interface ItemQuestion extends Question {
  /** The prompt holds none of the item, so a pack needs it only once. */
  hasPlainPrompt: boolean;
  /** The same for two questions only if they should get the same answer. */
  key: string;
}

/** Makes the question for each item of one batch. */
export class Questions {
  private readonly variables: Map<string, string>;
  private readonly placeholders: string[];
  private readonly shape: string;

  /** `attached` goes with every item, and so do `otherTexts`, such as AGENTS.md. */
  constructor(
    private readonly config: Config,
    readonly attached: Input[],
    otherTexts: string[],
  ) {
    this.variables = new Map(config.var);
    this.placeholders = placeholdersIn(config.prompt ?? "");
    const shaping = OPTION_NAMES.filter((name) => OPTIONS[name].shapesAnswer).map(
      (name) => config[name as keyof Config] ?? false,
    );
    const customTools = config.libraryTools.map(({ name }) => name);
    this.shape = keyOf(JSON.stringify([shaping, customTools, config.answerSchema?.given, attached, otherTexts]));
    if (config.each === "lines" || config.each === "files") {
      for (const name of this.placeholders) if (name !== "item") variableOf(this.variables, name);
    }
  }

  checkColumns(columns: string[]): void {
    const known = [...columns, "item"].map(foldName);
    const unknown = this.placeholders.find((name) => !known.includes(foldName(name)) && !this.variables.has(name));
    if (unknown === undefined) return;
    throw usageError(
      `The prompt has {{${unknown}}}, but the input has no such column.`,
      `Its first row names these: ${columns.join(", ")}.`,
    );
  }

  /** Throws if the item cannot be asked about. */
  async of(item: Item, signal: AbortSignal): Promise<ItemQuestion> {
    const { config, variables } = this;
    if (item.error) throw item.error;
    let hasPlainPrompt = true;
    const valueOf = (name: string): string => {
      const own = fieldOf(item, name) ?? (name === "item" ? item.text : undefined);
      hasPlainPrompt &&= own === undefined;
      const value = own ?? variables.get(name);
      if (value === undefined) throw itemError(item.line, `has no "${name}"`);
      return value;
    };
    const prompt = config.prompt && fillIn(config.prompt, valueOf);
    const inputs: Input[] = [];
    if (config.each === "files") inputs.push(await readAttachment(item.text, config.workspace, signal));
    else if (hasPlainPrompt) inputs.push({ text: item.text });
    const content = inputs.map((input) => `${input.name}\0${"text" in input ? input.text : input.data}`);
    return {
      prompt,
      inputs: [...this.attached, ...inputs],
      hasPlainPrompt,
      key: keyOf(`${this.shape}\0${prompt}\0${content.join()}`),
    };
  }
}

const keyOf = (text: string): string => hash("sha256", text, "base64url").slice(0, 22);

function fieldOf({ fields }: Item, name: string): string | undefined {
  const exact = fields?.get(name);
  if (exact !== undefined || !fields) return exact;
  for (const [each, value] of fields) if (foldName(each) === foldName(name)) return value;
  // {{user.name}} reaches into an object.
  const [first = "", ...path] = name.split(".");
  const nested = path.reduce((value, key) => asObject(value)[key], parseJson(fields.get(first) ?? ""));
  return nested === undefined || typeof nested === "string" ? nested : JSON.stringify(nested);
}
