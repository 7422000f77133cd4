import type { Job } from "../../system/shell.js";
import { chooseTimeout, outputOf, resultOf, startIn } from "./job-result.js";
import { defineTool } from "../define.js";
import { isServer } from "./long-running.js";

const SERVER_START_MS = 5000;

export const runCommand = defineTool({
  name: "run_command",
  description: "Run a bash command in the workspace. Each call is a new shell.",
  parameters: {
    type: "object",
    properties: {
      command: { type: "string" },
      timeout_ms: { type: "integer", description: "Default 120000, max 600000" },
      background: { type: "boolean", description: "For servers: returns a PID and a log file at once" },
      cwd: { type: "string" },
    },
    required: ["command"],
  },
  unlisted: ["cwd"],
  mutates: true,
  async run({ command, timeout_ms, background, cwd }, context, signal) {
    const timeout = chooseTimeout(timeout_ms, { usual: 120_000, cap: 600_000 });
    const job = await startIn(cwd, command, context);
    if (background) return `Started in the background. ${whereabouts(job)}`;
    const server = timeout >= SERVER_START_MS && isServer(command);
    const code = await job.wait(server ? SERVER_START_MS : timeout, signal);
    if (code !== undefined || !server) return resultOf(job, code, timeout);
    const hint =
      "This looks like a server or watcher, so it was left in the background; next time pass background: true.";
    return outputOf(job, `${hint} ${whereabouts(job)}\nOutput so far:\n`);
  },
});

const whereabouts = ({ pid, output }: Job): string => `PID ${pid} (it ends with the run). Log: ${output.follow()}`;
