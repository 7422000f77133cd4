import { usageError } from "../core/endings.js";

const PLACEHOLDER = /\{\{ *([\p{L}\p{N}_][\p{L}\p{N}_ .()/#%?-]{0,99}?) *\}\}/gu;

export const placeholdersIn = (template: string): string[] => [
  ...new Set([...template.matchAll(PLACEHOLDER)].map(([, name = ""]) => name)),
];

/** One pass, so that braces in a value stay text. */
export const fillIn = (template: string, valueOf: (name: string) => string): string =>
  template.replace(PLACEHOLDER, (_, name: string) => valueOf(name));

export function variableOf(variables: Map<string, string>, name: string): string {
  const value = variables.get(name);
  if (value !== undefined) return value;
  throw usageError(`The prompt has {{${name}}}, which has no value.`, `Pass --var ${name}=VALUE.`);
}
