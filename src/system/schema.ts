import { createContext, Script } from "node:vm";
import type { ErrorObject } from "ajv";
import addFormats from "ajv-formats";
import { asString, type JsonObject, type Validate } from "../core/json.js";
import { metaValidator } from "./meta-schemas.js";
import { type Draft, DRAFTS, OPTIONS } from "./schema-drafts.js";

const MAX_FAULTS = 10;
const TIMEOUT_MS = 5000;
// A pattern can backtrack for hours, and only a script's time limit can stop it.
const CALL = new Script("call()");
const scope = createContext();

/** Many schemas escape more than a Unicode pattern allows, such as a hyphen. */
const regExp = Object.assign(
  (source: string, flags: string): RegExp => {
    try {
      return new RegExp(source, flags);
    } catch {
      return new RegExp(source);
    }
  },
  { code: "new RegExp" },
);

function draftOf(name: string, text: string): Draft {
  if (/draft-0[67]/.test(name)) return "draft7";
  if (name.includes("2019-09")) return "draft2019";
  if (name.includes("2020-12")) return "draft2020";
  if (/draft-0\d/.test(name)) throw new Error("only drafts 7, 2019-09 and 2020-12 are supported");
  // A schema that names no draft is of the newest, unless it writes tuples the old way.
  return text.includes('"items":[') ? "draft2019" : "draft2020";
}

/** Compiles a JSON Schema of draft 7, 2019-09 or 2020-12. Throws if it is not a valid one. */
export function compileSchema({ $schema, ...schema }: JsonObject): Validate {
  // Ajv's own keyword, with which every answer would pass as a promise.
  delete schema.$async;
  const text = JSON.stringify(schema);
  const draft = draftOf(asString($schema), text);
  // Ajv needs the meta-schemas only if the schema refers to one. Its optimiser takes far more time than it saves.
  const meta = text.includes("json-schema.org");
  const ajv = new DRAFTS[draft]({ ...OPTIONS, meta, validateSchema: false, code: { regExp, optimize: false } });
  const isSchema = metaValidator(draft);
  if (!isSchema(schema)) throw new Error(`schema is invalid: ${ajv.errorsText(isSchema.errors)}`);
  const validate = addFormats(ajv).compile(schema);
  return (value) => {
    try {
      scope.call = () => validate(value);
      if (CALL.runInContext(scope, { timeout: TIMEOUT_MS })) return [];
    } catch {
      return ["it could not be checked in time; follow each pattern exactly, and nest less"];
    }
    return (validate.errors ?? []).slice(0, MAX_FAULTS).map(describe);
  };
}

function describe({ instancePath, message = "is not valid", params }: ErrorObject): string {
  const detail: unknown =
    params.allowedValues ?? params.allowedValue ?? params.additionalProperty ?? params.unevaluatedProperty;
  return `${instancePath || "the value"} ${message}${detail === undefined ? "" : `: ${JSON.stringify(detail)}`}`;
}
