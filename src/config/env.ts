import { startError } from "../core/endings.js";

export type Env = Readonly<Record<string, string | undefined>>;

/** A blank variable counts as unset: that is what CI makes of a missing secret. */
export const setting = (env: Env, name: string): string | undefined => env[name]?.trim() || undefined;

/** Fills in `${NAME}`, `${env:NAME}` and `${NAME:-default}`. `source` names the text in an error. */
export function expandVariables(
  text: string,
  env: Env,
  source: string,
  onValue?: (name: string, value: string) => void,
): string {
  return text.replace(/\$\{(?:env:)?(\w+)(?::-([^}]*))?\}/g, (_, name: string, fallback?: string) => {
    const value = fallback === undefined ? env[name] : env[name] || fallback;
    if (value === undefined) {
      throw startError("config", `${source} uses \${${name}}, which is not set.`, `Set ${name}.`);
    }
    if (value === env[name]) onValue?.(name, value);
    return value;
  });
}
