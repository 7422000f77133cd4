import type { Outcome } from "../agent/loop.js";
import type { Config } from "../options/resolve.js";
import { OPTION_NAMES, OPTIONS } from "../options/table.js";

/** What `--dry-run` prints. The options have the library's names and units. */
export function dryRunOutcome(config: Config, body: string): Outcome {
  const { workspace, host, toolset, timeout, answerSchema, secrets } = config;
  const names = OPTION_NAMES.filter((name) => !["library", "environment", "code"].includes(OPTIONS[name].only ?? ""));
  const options = {
    ...Object.fromEntries(names.map((name) => [name, config[name as keyof Config]])),
    cwd: workspace,
    baseUrl: host.baseUrl.href,
    tools: config.tools?.filter((name) => name !== "none") ?? toolset.map(({ name }) => name),
    timeout: timeout && timeout / 1000,
    var: config.var && Object.fromEntries(config.var),
    jsonSchema: answerSchema?.given,
  };
  const masked = JSON.stringify(options, (_, value: unknown) =>
    typeof value === "string" ? secrets.mask(value) : value,
  );
  return { answer: `{"options":${masked},"request":${body}}` };
}
