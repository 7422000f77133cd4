import { mkdirSync } from "node:fs";
import { spawn } from "@lydell/node-pty";
import { describe, expect, test } from "vitest";
import { installed, until, world } from "../support/cli.js";
import { writeLauncher } from "../support/recipes.js";

const SHELLS = {
  bash: [["--norc"], "source <(agent-loop --completion bash)"],
  zsh: [["-f"], "autoload compinit; compinit -u; source <(agent-loop --completion zsh)"],
  fish: [["--no-config"], "agent-loop --completion fish | source"],
};

/** What is typed before Tab, and the arguments that it must become. */
const CASES = [
  ["--max-ro", "--max-rounds"],
  ["--no-sandb", "--no-sandbox"],
  ["--no-std", "--no-stdin"],
  ["--output-format str", "--output-format|stream-json"],
  ["--output-format=str", "--output-format=stream-json"],
  ["-f two", "-f|two words.txt"],
  ["--cwd tw", "--cwd|twin"],
  ["--task fix-", "--task|fix-tests"],
  ["--task odd", expect.stringMatching(/^--task\|odd(\$\(touch made\))?$/)],
  ["--task ./own", "--task|./own.md"],
  ["--prompt two", "--prompt|two"],
];

describe.concurrent("completion", () => {
  for (const [shell, [args, load]] of Object.entries(SHELLS)) {
    test.skipIf(!installed(shell))(`Tab completes flags, choices, paths and tasks in ${shell}`, async () => {
      const files = { "two words.txt": "", "twin/a": "", "own.md": "", ".agent-loop/tasks/odd$(touch made).md": "Hi" };
      const w = await world([], { files });
      mkdirSync(`${w.base}/bin`);
      writeLauncher(`${w.base}/bin/agent-loop`);
      const env = { ...w.env, PATH: `${w.base}/bin:${w.env.PATH}`, TERM: "dumb" };
      const terminal = spawn(shell, args, { cwd: w.cwd, env, cols: 200 });
      const lines = () => (w.has("../typed") ? w.read("../typed").split("\n").slice(0, -1) : []);
      try {
        terminal.write(`${shell === "zsh" ? "bindkey -e; " : ""}${load}; touch ../ready\r`);
        await until(() => w.has("../ready"));
        for (const [index, [typed]] of CASES.entries()) {
          // Ctrl-A and Ctrl-E turn the completed line into one that records its words.
          terminal.write(`agent-loop ${typed}\t\x01printf '%s|' \x05 >>../typed; echo >>../typed\r`);
          await until(() => lines().length > index);
        }
      } finally {
        terminal.kill("SIGKILL");
      }
      const words = lines().map((line) => line.replace(/^agent-loop\||[/=]?\|$/g, ""));
      expect([words, w.has("made")]).toEqual([CASES.map(([, completed]) => completed), false]);
    });
  }

  test.skipIf(!installed("fish"))("flags come with their help", async () => {
    const w = await world();
    const run = await w.shell(`agent --completion fish | fish --no-config -c 'source; complete -C "agent-loop --bui"'`);
    expect(run.stdout).toMatch(/^--build\tthe coding tool set; the project's tests/);
  });
});
