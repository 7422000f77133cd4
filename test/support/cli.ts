import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, expect } from "vitest";
import { startHost } from "./host.js";
import { calls, say } from "./replies.js";

export const ROOT = resolve(import.meta.dirname, "../..");
export const CLI = join(ROOT, "dist/cli.cjs");
export const KEY = `sk-or-v1-${"0123456789abcdef".repeat(4)}`;
export const TASK = ["-p", "the task", "-m", "test/model"];

const hosts = [];
afterAll(() => hosts.splice(0).forEach((host) => host.close()));

export const scratch = () => mkdtempSync(join(process.env.AGENT_LOOP_TEST_SCRATCH, "t-"));

export function writeFiles(folder, files) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(resolve(folder, name)), { recursive: true });
    writeFileSync(resolve(folder, name), content);
  }
}

export async function listen(script, options = {}) {
  const host = await startHost(script, options);
  hosts.push(host);
  return host;
}

/** A scripted host, with a workspace, a home and a temporary folder of its own. */
export async function world(script = [say("ok")], { files = {}, env: extra = {}, ...hostOptions } = {}) {
  const host = await listen(script, hostOptions);
  const base = scratch();
  const [cwd, home, tmp] = ["work", "home", "tmp"].map((name) => join(base, name));
  for (const folder of [cwd, home, tmp]) mkdirSync(folder);
  writeFiles(cwd, files);
  const env = {
    PATH: `${dirname(process.execPath)}:${process.env.PATH}`,
    HOME: home,
    TMPDIR: tmp,
    OPENROUTER_API_KEY: KEY,
    OPENROUTER_BASE_URL: host.url,
    TAVILY_BASE_URL: host.url,
    CLI,
    ...extra,
  };

  function launch(file, args, options) {
    const child = spawn(file, args, {
      cwd: options.cwd ?? cwd,
      env: { ...env, ...options.env },
      stdio: [options.stdin ?? (options.input === undefined ? "ignore" : "pipe"), "pipe", "pipe"],
    });
    child.stdin?.on("error", () => {});
    if (options.input !== undefined) child.stdin.end(options.input);
    const output = { stdout: "", stderr: "" };
    for (const name of ["stdout", "stderr"])
      child[name].setEncoding("utf8").on("data", (text) => (output[name] += text));
    const done = once(child, "close").then(([code]) => {
      expect(host.faults).toEqual([]);
      return { code, ...output, kind: /^ {2}\((\w+)\)$/m.exec(output.stderr)?.[1] };
    });
    return { child, output, done };
  }

  const start = (args = TASK, options = {}) => launch(process.execPath, [CLI, ...args], options);
  const messages = (index = -1) => host.requests.at(index).body.messages;
  const contents = (role) => (index?) =>
    messages(index).flatMap((message) => (message.role === role ? [message.content] : []));
  return {
    host,
    base,
    cwd,
    home,
    tmp,
    env,
    start,
    run: (args?, options?) => start(args, options).done,
    /** Runs a bash script in which `agent` is the CLI. */
    shell: (text, options = {}) => launch("bash", ["-c", `agent() { node "$CLI" "$@"; }; ${text}`], options).done,
    /** Runs a module in which `runAgent` is the library's, and gives what it prints as JSON. */
    async library(code) {
      const source = `import * as library from "${ROOT}/dist/index.js"; const { runAgent } = library; const print = (value) => console.log(JSON.stringify(value)); ${code}`;
      const run = await launch(process.execPath, ["--input-type=module", "-e", source], {}).done;
      expect(run).toMatchObject({ code: 0, stderr: "" });
      return JSON.parse(run.stdout);
    },
    messages,
    results: contents("tool"),
    /** The user's messages, without the listing of the workspace. */
    prompts: (index?) =>
      contents("user")(index).map((content) =>
        typeof content === "string" ? content.replace(/\n\nFiles here: .*/, "") : content,
      ),
    system: (index?) => messages(index)[0].content,
    toolNames: (index = -1) => host.requests.at(index).body.tools?.map((tool) => tool.function.name) ?? [],
    read: (name) => readFileSync(resolve(cwd, name), "utf8"),
    has: (name) => existsSync(resolve(cwd, name)),
  };
}

/** Runs the usual task, plus `args`, against `script`. */
export async function agent(script, args = [], { input, ...options } = {}) {
  const made = await world(script, options);
  return { ...made, ...(await made.run([...TASK, ...args], { input })) };
}

/** Makes `list` of [name, arguments] calls in one reply, with `--build` unless other flags are given. */
export async function useTools(list, { args = ["--build"], setup = "", ...options } = {}) {
  const made = await world([calls(list), say(args.includes("--build") ? "NO_CHANGE: ok" : "ok")], options);
  if (setup) expect(await made.shell(`set -e; ${setup}`)).toMatchObject({ code: 0 });
  return { ...made, ...(await made.run([...TASK, ...args])) };
}

export async function until(condition) {
  for (let tries = 0; !(await condition()); tries++) {
    if (tries > 3000) throw new Error(`Never came true: ${condition}`);
    await sleep(20);
  }
}

export function isRunning(pid) {
  try {
    process.kill(Number(pid), 0);
    // A zombie that nothing reaps, as in a container, has ended too.
    return !existsSync("/proc") || !/\) Z /.test(readFileSync(`/proc/${Number(pid)}/stat`, "utf8"));
  } catch {
    return false;
  }
}

/** The program's path, if it is on PATH. */
export const installed = (program) =>
  process.env.PATH.split(":")
    .map((folder) => join(folder, program))
    .find(existsSync);

export function sessionsOf({ home }) {
  const folder = join(home, ".local/state/agent-loop/sessions");
  return (existsSync(folder) ? readdirSync(folder) : []).map((name) => {
    const path = join(folder, name);
    const lines = readFileSync(path, "utf8").trimEnd().split("\n");
    return { path, id: name.replace(".jsonl", ""), entries: lines.map((line) => JSON.parse(line)) };
  });
}
