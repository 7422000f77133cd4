import { runInNewContext } from "node:vm";
import { Ajv, type ErrorObject, type Options, type ValidateFunction } from "ajv";
import addFormats from "ajv-formats";
import { Ajv2019 } from "ajv/dist/2019.js";
import { Ajv2020 } from "ajv/dist/2020.js";
import { asString, type JsonObject, type Validate } from "../core/json.js";

const MAX_FAULTS = 10;
const TIMEOUT_MS = 5000;
const OPTIONS: Options = { strict: false, strictNumbers: true, allErrors: true, multipleOfPrecision: 7, logger: false };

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

/** Compiles a JSON Schema of draft 7, 2019-09 or 2020-12. Throws if it is not a valid one. */
export function compileSchema({ $schema, ...schema }: JsonObject, trusted = false): Validate {
  // Ajv's own keyword, with which every answer would pass as a promise.
  delete schema.$async;
  const compile = (Draft: typeof Ajv | typeof Ajv2019): ValidateFunction =>
    addFormats(new Draft({ ...OPTIONS, code: { regExp }, validateSchema: !trusted })).compile(schema);
  const draft = asString($schema);
  let validate: ValidateFunction;
  if (/draft-0[67]/.test(draft)) validate = compile(Ajv);
  else if (draft.includes("2019-09")) validate = compile(Ajv2019);
  else if (draft.includes("2020-12")) validate = compile(Ajv2020);
  else if (/draft-0\d/.test(draft)) throw new Error("only drafts 7, 2019-09 and 2020-12 are supported");
  // A schema that names no draft is of the newest, unless it writes tuples the old way.
  else validate = compile(/"items":\[/.test(JSON.stringify(schema)) ? Ajv2019 : Ajv2020);
  return (value) => {
    try {
      // A pattern can backtrack for hours, and only a script's time limit can stop it.
      if (runInNewContext("validate(value)", { validate, value }, { timeout: TIMEOUT_MS })) return [];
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
