import { messageOf, RunError } from "../core/endings.js";
import { asObject, asString, JSON_STRING, type JsonObject, parseJson, type Validate } from "../core/json.js";
import type { Answer } from "../agent/answer.js";
import type { Gate, Objection } from "../agent/gate.js";
import type { Outcome } from "../agent/loop.js";

export const YES_NO = {
  type: "object",
  properties: { reason: { type: "string", pattern: "\\S" }, verdict: { type: "string", enum: ["yes", "no"] } },
  required: ["reason", "verdict"],
};

export interface AnswerSchema {
  /** The user's schema. With none, the answer is a reason and a verdict. */
  given?: JsonObject;
  hasVerdict?: boolean;
  /** What the model is told, if not the schema itself. */
  instruction?: string;
  validate: Validate;
}

const VERDICTS = new Map<unknown, boolean>([
  ["yes", true],
  ["no", false],
  [true, true],
  [false, false],
]);

/** Undefined if the answer has no verdict. */
export const isYes = (data: unknown): boolean | undefined => VERDICTS.get(asObject(data).verdict);

type Reading = { json: string; data: unknown } | { faults: string[] };

/** The gate that holds the final answer to a JSON Schema. */
export class SchemaGate implements Gate {
  retries = 2;

  constructor(private readonly rules: AnswerSchema) {}

  /** For hosts that can enforce it. Some would read the yes-or-no pattern as "exactly one character". */
  get schema(): JsonObject {
    return this.rules.given ?? { ...YES_NO, properties: { ...YES_NO.properties, reason: { type: "string" } } };
  }

  get instruction(): string {
    if (this.rules.instruction) return this.rules.instruction;
    if (!this.rules.given) {
      return 'Your last message must be only this JSON: {"reason": "<why>", "verdict": "yes" or "no"}';
    }
    return `Your last message must be only JSON that is valid under this schema:\n${JSON.stringify(this.rules.given)}`;
  }

  review({ text }: Answer): Objection | undefined {
    const reading = this.read(text);
    if (!("faults" in reading)) return undefined;
    const faults = reading.faults.join("; ");
    const error = new RunError("schema_failed", {
      attempt: "Could not get an answer that fits the schema.",
      reason: `${faults}.`,
      hint: "Simplify the schema, or pass a stronger model with -m.",
    });
    return { feedback: `That answer is not valid: ${faults}.\n${this.instruction}`, error };
  }

  /** Whatever the ending, what is printed is valid or is nothing. */
  present({ answer = "", error }: Outcome): Outcome {
    const reading = this.read(answer);
    if ("faults" in reading) return { error };
    const { json, data } = reading;
    const no = this.rules.hasVerdict && !isYes(data);
    return { answer: this.rules.given ? json : asString(asObject(data).reason), data, error, no };
  }

  private read(answer: string): Reading {
    const fenced = answer.split(/^[ \t]*```\w*[ \t]*\r?$|^[ \t]*```(?:json)?|```[ \t]*\r?$/im);
    const text = fenced.length === 3 && parseJson(answer) === undefined ? (fenced[1] ?? "") : answer;
    let data: unknown;
    try {
      data = JSON.parse(text);
    } catch (error) {
      return { faults: [`it is not JSON (${messageOf(error).replace(/\s+/g, " ")})`] };
    }
    const faults = this.rules.validate(data);
    // The text itself is made one line, because parsing and printing would round long numbers.
    return faults.length > 0
      ? { faults }
      : { data, json: text.replace(new RegExp(`(${JSON_STRING})|\\s+`, "g"), "$1") };
  }
}
