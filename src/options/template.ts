import { usageError } from "../core/endings.js";

/** A backslash before it makes it text. So do a dollar and a space, as in a workflow's `${{ github.sha }}`. */
const PLACEHOLDER = /(\\)?(?!(?<=\$)\{\{ )\{\{ *([\p{L}\p{N}_][\p{L}\p{N}_ .()/#%?-]{0,99}?) *\}\}/gu;

export const placeholdersIn = (template: string): string[] => [
  ...new Set([...template.matchAll(PLACEHOLDER)].flatMap(([, escape, name = ""]) => (escape ? [] : name))),
];

/** One pass, so that braces in a value stay text. */
export const fillIn = (template: string, valueOf: (name: string) => string): string =>
  template.replace(PLACEHOLDER, (whole, escape, name: string) => (escape ? whole.slice(1) : valueOf(name)));

export function variableOf(variables: Map<string, string>, name: string): string {
  const value = variables.get(name);
  if (value !== undefined) return value;
  throw usageError(`The prompt has {{${name}}}, which has no value.`, `Pass --var ${name}=VALUE.`);
}
