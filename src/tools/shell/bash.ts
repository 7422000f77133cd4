import { ToolError } from "../../core/tools.js";
import { chooseTimeout, resultOf, startIn } from "./job-result.js";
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
      cwd: { type: "string" },
      background: { type: "boolean" },
    },
    required: ["command"],
  },
  unlisted: ["cwd", "background"],
  mutates: true,
  limit: "large",
  async run({ command, timeout_ms, cwd, background }, context, signal) {
    if (background) {
      const log = context.allowed ? "/dev/null" : "log";
      throw new ToolError(`Not run: Bash has no background option. End the command with \`>${log} 2>&1 &\`.`);
    }
    const timeout = chooseTimeout(timeout_ms, { usual: 60_000, cap: 120_000 });
    const job = await startIn(cwd, command, context);
    return resultOf(job, await job.wait(timeout, signal), timeout);
  },
});
