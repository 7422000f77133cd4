import { abortable, within } from "../core/abort.js";
import { ToolError } from "../core/tools.js";
import { Capture } from "./capture.js";
import { Pipes } from "./pipes.js";
import type { Processes } from "./processes.js";
import type { Command } from "./records.js";
import type { Sandbox } from "./sandbox.js";
import type { Temp } from "./temp.js";

export const TIMED_OUT = 124;

/** Nobody is there to close a pager or an editor, or to type a password. */
const UNATTENDED = {
  PAGER: "cat",
  GIT_PAGER: "cat",
  MANPAGER: "cat",
  EDITOR: "true",
  VISUAL: "true",
  GIT_EDITOR: "true",
  GIT_SEQUENCE_EDITOR: "true",
  GIT_TERMINAL_PROMPT: "0",
  GCM_INTERACTIVE: "never",
  SSH_ASKPASS_REQUIRE: "never",
  DEBIAN_FRONTEND: "noninteractive",
  // Python trusts its cache when a file keeps its size within one second, which a quick edit can do.
  PYTHONDONTWRITEBYTECODE: "1",
};

export interface Job {
  pid: number;
  output: Capture;
  /** The exit code, or undefined if it is still running after `ms`. An abort ends the job. */
  wait(ms: number, signal: AbortSignal): Promise<number | undefined>;
  stop(): Promise<void>;
}

export interface ShellSetup {
  workspace: string;
  env: Readonly<NodeJS.ProcessEnv>;
  sandbox?: Sandbox;
  processes: Processes;
  temp: Temp;
  /** The most output that will be shown, in bytes. */
  shown: number;
}

export class Shell {
  private readonly pipes: Pipes;

  constructor(private readonly setup: ShellSetup) {
    this.pipes = new Pipes(setup.processes, setup.temp, setup.env.PATH);
  }

  async start(command: string, extra: { env?: NodeJS.ProcessEnv } = {}): Promise<Job> {
    const { workspace, env, sandbox, processes, temp, shown } = this.setup;
    if (command.includes("\0")) throw new ToolError("A command cannot hold a NUL character. Use printf '\\0'.");
    const output = new Capture(temp, shown);
    const pipe = await this.pipes.open((chunk) => output.write(chunk));
    // Without CI, many test runners watch for changes and never end.
    const variables = { ...env, ...UNATTENDED, CI: env.CI ?? "1", PWD: workspace, ...extra.env };
    const launch = { cwd: workspace, env: variables, output: pipe.fd };
    const bash: Command = ["bash", "-c", "--", processes.tagged(command)];
    const [file, ...args] = sandbox?.wrap(bash) ?? bash;
    const { pid, stop, ...child } = await processes.start(file, args, launch);
    const exited = child.exited.then(({ code }) => {
      pipe.drain();
      return code;
    });
    if (pid === undefined) {
      const { failure = "" } = await child.exited;
      const tooLong = "The command is too long for the system. Split it into parts under 100 KB.";
      throw new ToolError(failure.includes("E2BIG") ? tooLong : `bash could not start: ${failure}`);
    }
    const end = async (): Promise<void> => {
      await stop();
      await within(1000, exited);
    };
    const wait: Job["wait"] = (ms, signal) =>
      within(ms, abortable(exited, signal)).catch(async (error: unknown) => {
        await end();
        throw error;
      });
    return { pid, output, wait, stop: end };
  }

  close(): void {
    this.pipes.close();
  }
}
