import type { ValidateFunction } from "ajv";
import { type Draft, DRAFTS, OPTIONS } from "./schema-drafts.js";

/** What checks a schema of this draft. Compiling it is slow, so the build puts the compiled code in this file's place. */
export function metaValidator(draft: Draft): ValidateFunction {
  const ajv = new DRAFTS[draft]({ ...OPTIONS, code: { source: true } });
  return ajv.getSchema(ajv.defaultMeta() as string) as ValidateFunction;
}
