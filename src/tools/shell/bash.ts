import { chooseTimeout, resultOf } from "./job-result.js";
import { defineTool } from "../define.js";

export const bash = defineTool({
  name: "Bash",
  description:
    "Run a bash command in the workspace, to list, find, count or change files (ls, grep, wc). Each call is a new shell.",
  parameters: {
    type: "object",
    properties: {
      command: { type: "string" },
      timeout_ms: { type: "integer", description: "Default 60000, max 120000" },
    },
    required: ["command"],
  },
  mutates: true,
  limit: "large",
  async run({ command, timeout_ms }, { shell }, signal) {
    const timeout = chooseTimeout(timeout_ms, { usual: 60_000, cap: 120_000 });
    const job = await shell.start(command);
    return resultOf(job, await job.wait(timeout, signal), timeout);
  },
});
