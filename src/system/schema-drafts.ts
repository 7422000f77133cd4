import { Ajv, type Options } from "ajv";
import { Ajv2019 } from "ajv/dist/2019.js";
import { Ajv2020 } from "ajv/dist/2020.js";

export const DRAFTS = { draft7: Ajv, draft2019: Ajv2019, draft2020: Ajv2020 };
export type Draft = keyof typeof DRAFTS;

export const OPTIONS: Options = {
  strict: false,
  strictNumbers: true,
  allErrors: true,
  multipleOfPrecision: 7,
  logger: false,
};
