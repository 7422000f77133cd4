// The step of action.yml: turns its inputs into one run. It imports no package, since none is installed yet.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { logAsText, report } from "./report.js";

const { env } = process;
const linesOf = (value = "") =>
  value
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);

function diffOf(range) {
  const flags = ["--relative", "--no-color", "--no-ext-diff", "--end-of-options"];
  const { status, stdout, stderr, error } = spawnSync("git", ["diff", ...flags, range, "--"], { maxBuffer: Infinity });
  if (error) throw error;
  if (status !== 0) throw new Error(`git diff failed: ${stderr}Check out with fetch-depth: 0, and check the range.`);
  if (stdout.length === 0) throw new Error(`The diff of ${range} is empty, so there is nothing to send.`);
  return stdout;
}

function readInput() {
  const input = env.INPUT_INPUT === "<no input>" ? undefined : env.INPUT_INPUT;
  if ([input, env.INPUT_INPUT_FILE, env.INPUT_DIFF].filter(Boolean).length > 1) {
    throw new Error("Give only one of input, input-file and diff.");
  }
  if (env.INPUT_DIFF) return diffOf(env.INPUT_DIFF.trim());
  if (!env.INPUT_INPUT_FILE) {
    if (input?.trim() === "") throw new Error("The input is empty, so there is nothing to send.");
    return input;
  }
  const bytes = readFileSync(env.INPUT_INPUT_FILE);
  if (bytes.length === 0) throw new Error(`${env.INPUT_INPUT_FILE} is empty, so there is nothing to send.`);
  return bytes;
}

async function run() {
  if (linesOf(env.INPUT_ARGS).some((arg) => /^--each(=|\s|$)/.test(arg))) {
    throw new Error("The Action reports one result, so it cannot take --each. Call agent-loop in a run step instead.");
  }
  const input = readInput();
  const named = { task: env.INPUT_TASK?.trim(), prompt: env.INPUT_PROMPT, model: env.INPUT_MODEL };
  const args = [
    ...Object.entries(named).flatMap(([name, value]) => (value ? [`--${name}=${value}`] : [])),
    ...linesOf(env.INPUT_VARS).map((pair) => `--var=${pair}`),
    ...linesOf(env.INPUT_ARGS),
    "--output-format=json",
  ];
  // These name the files through which a step sets outputs, and the environment of later steps.
  const isRunnerFile = (name) => /^GITHUB_(OUTPUT|ENV|PATH|STATE|STEP_SUMMARY)$/.test(name);
  const child = spawn("bash", [join(env.GITHUB_ACTION_PATH, "agent.sh"), ...args], {
    env: Object.fromEntries(Object.entries(env).filter(([name]) => !isRunnerFile(name))),
    stdio: [input ? "pipe" : "ignore", "pipe", "pipe"],
  });
  for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => child.kill(signal));
  // A run that ends before it has read its input says why itself.
  child.stdin?.on("error", () => {}).end(input);
  const [stdout, [code]] = await Promise.all([text(child.stdout), once(child, "close"), logAsText(child.stderr)]);
  try {
    return { ...JSON.parse(stdout), exit_code: code ?? 1 };
  } catch {
    return { exit_code: code || 1, error: { message: "agent-loop did not give one result. See the log." } };
  }
}

process.exitCode = report(await run().catch(({ message }) => ({ exit_code: 2, error: { message } })));
