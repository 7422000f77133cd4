export type Env = Readonly<Record<string, string | undefined>>;

/** A blank variable counts as unset: that is what CI makes of a missing secret. */
export const setting = (env: Env, name: string): string | undefined => env[name]?.trim() || undefined;
