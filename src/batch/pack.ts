import { readAnswer } from "../agent/answer.js";
import { unfinished } from "../core/endings.js";
import { isObject, type JsonObject, parseJson, plainValue, valueTexts } from "../core/json.js";
import type { Model } from "../core/model.js";
import { addUsage, NO_USAGE } from "../core/usage.js";
import { SchemaGate } from "../gates/schema-gate.js";
import type { Config } from "../options/resolve.js";
import type { Question } from "../run/ask.js";
import { failedResult, type RunResult } from "../run/result.js";
import type { Input } from "../system/input.js";
import type { ItemQuestion } from "./questions.js";

const TRIES = 3;
/** Failures of a whole request that one of its items, or their number, may have caused. */
const MAY_BE_AN_ITEM = [
  "usage",
  "context_overflow",
  "max_tokens",
  "bad_request",
  "refused",
  "gave_up",
  "masked_answer",
  "empty_reply",
];

export interface Packed {
  index: number;
  question: ItemQuestion;
}

export interface PackSetup {
  config: Config;
  /** What goes with every request. */
  attached: Input[];
  ask: (question: Question, config: Config, model?: Model) => Promise<RunResult>;
  /** Gets each item's result as soon as it is final. */
  settle: (index: number, result: RunResult) => void;
}

/** Asks about several items in one request, and again about those whose answer is missing or does not pass. */
export async function askPack(
  items: Packed[],
  setup: PackSetup,
  tries = TRIES,
  spent?: RunResult["usage"],
): Promise<void> {
  const { config, ask } = setup;
  const reply = await ask(packQuestion(items, setup.attached), {
    ...config,
    answerSchema: packSchema(items, config),
    verify: false,
    // Asking again is done below, for fewer items.
    maxRounds: 1,
    oversize: "fail",
  });
  if (config.dryRun) return items.forEach(({ index }) => setup.settle(index, reply));
  // The first result to be final carries the usage, so that the results add up to the batch's.
  let usage = spent ? addUsage(spent, reply.usage) : reply.usage;
  const settle = (index: number, result: RunResult): void => {
    setup.settle(index, { ...result, usage, model: reply.model, duration_ms: reply.duration_ms });
    usage = NO_USAGE;
  };
  const { error } = reply;
  const isInvalid = error?.kind === "schema_failed";
  if (error && items.length > 1 && (MAY_BE_AN_ITEM.includes(error.kind) || (isInvalid && tries > 1))) {
    const half = Math.ceil(items.length / 2);
    await askPack(items.slice(0, half), setup, tries - Number(isInvalid), usage);
    return askPack(items.slice(half), setup, tries - Number(isInvalid));
  }
  if (error) return items.forEach(({ index }) => settle(index, { ...reply, answer: null, data: null }));

  const answers = valueTexts(reply.answer ?? "{}");
  const again: Packed[] = [];
  for (const item of items) {
    const text = answerText(answers.get(idOf(item)), config);
    // The item's own run judges it, with this text as the model's reply.
    const result =
      text === ""
        ? failedResult(MISSING)
        : await ask(item.question, { ...config, maxRounds: 1 }, replying(text, config.model));
    if (result.status === "check_failed" && tries > 1) again.push(item);
    else settle(item.index, result);
  }
  if (again.length > 0) await askPack(again, setup, tries - 1, usage);
}

const MISSING = unfinished(
  "schema_failed",
  "The model's reply had no answer for this item.",
  "Lower --pack, or pass a stronger model with -m.",
);

/** Not in sequence, or a model that counts for itself could shift every answer by one. */
const idOf = ({ index }: Packed): string => `k${((index * 7919 + 20_011) % 36 ** 3).toString(36).padStart(3, "0")}`;

function packQuestion(items: Packed[], attached: Input[]): Question {
  const blocks = items.map((item) => {
    const { prompt, inputs, hasPlainPrompt } = item.question;
    const own = inputs
      .slice(attached.length)
      .flatMap((input) => ("text" in input ? [input.name ?? [], input.text].flat() : []));
    const text = [...(hasPlainPrompt ? [] : [prompt]), ...own].join("\n");
    return `<item id="${idOf(item)}">\n${text.replace(/<(?=\s*\/?\s*item\b)/gi, "&lt;")}\n</item>`;
  });
  const task = items.find(({ question }) => question.hasPlainPrompt)?.question.prompt;
  const lead = task ? `${task}\n\nDo that for each item, on its own.` : "Do what each item asks, on its own.";
  return { prompt: [lead, ...blocks].join("\n\n"), inputs: attached };
}

function packSchema(items: Packed[], { answerSchema }: Config): Config["answerSchema"] {
  const one = answerSchema ? new SchemaGate(answerSchema).schema : { type: "string" };
  const form = answerSchema ? `JSON that is valid under this schema:\n${JSON.stringify(one)}` : "a string.";
  const ids = items.map(idOf);
  // A reference would lead elsewhere once the schema is nested.
  const nested: JsonObject = JSON.stringify(one).includes('"$') ? {} : one;
  return {
    given: {
      type: "object",
      properties: Object.fromEntries(ids.map((id) => [id, nested])),
      required: ids,
      additionalProperties: false,
    },
    instruction: `Your last message must be only one JSON object. Each key is an item's id, and its value is the answer for that item, as ${form}`,
    validate: (value) => (isObject(value) ? [] : ["it is not a JSON object"]),
  };
}

/** An answer as the model would have written it if asked alone. Empty if there is none. */
function answerText(json: string | undefined, { answerSchema }: Config): string {
  if (json === undefined) return "";
  const text = plainValue(json);
  const isItsJson = answerSchema?.validate(JSON.parse(json)).length === 0 || parseJson(text) === undefined;
  return answerSchema && isItsJson && !readAnswer(text, ["GIVE_UP"]).marker ? json : text.trim() && text;
}

const replying = (text: string, name: string): Model => ({
  name,
  complete: () => Promise.resolve({ text, calls: [], cut: false, promptTokens: 0 }),
  window: () => Promise.resolve(Infinity),
});
