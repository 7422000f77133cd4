import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { startHost } from "../test/support/host.js";

export const ROOT = join(import.meta.dirname, "..");
export const CLI = join(ROOT, "dist/cli.cjs");
const GNU_TIME = ["/usr/bin/time", "/opt/homebrew/bin/gtime"].filter(existsSync).at(-1);

const base = realpathSync(mkdtempSync(join(tmpdir(), "bench-")));
process.on("exit", () => rmSync(base, { recursive: true, force: true }));

export function folder(name) {
  mkdirSync(join(base, name), { recursive: true });
  return join(base, name);
}

/** agent-loop as a contender. */
export const agentLoop = (args = [], prompt = ["-p", "Do the task."]) => ({
  name: "agent-loop",
  command: () => [process.execPath, CLI, "-m", "bench/model", ...prompt, ...args],
});

/** Runs a contender once against a fresh host, and fails unless it did the job. */
export async function runOnce(
  { name, command, script, cwd, home, stdin, hostOptions, makeHost = startHost, before, check },
  wrapper = [],
) {
  const host = await makeHost(script, hostOptions);
  home ??= folder(`home-${name}`);
  // Only these variables: NODE_EXTRA_CA_CERTS, for one, doubles Node's start and flatters every ratio.
  const env = {
    PATH: process.env.PATH,
    HOME: home,
    OPENROUTER_BASE_URL: host.url,
    TAVILY_BASE_URL: host.url,
    OPENROUTER_API_KEY: "made-up",
    TAVILY_API_KEY: "made-up",
  };
  const [file, ...args] = [...wrapper, ...command({ url: host.url, home, env })];
  before?.();
  const started = performance.now();
  const child = spawn(file, args, { cwd: cwd ?? folder("work"), env, stdio: [stdin?.() ?? "ignore", "pipe", "pipe"] });
  const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
  const ms = performance.now() - started;
  host.close();
  if (code !== 0 || host.faults.length > 0 || check?.({ stdout, host }) === false) {
    throw new Error(`${name} did not do the job (exit ${code}; ${host.faults}):\n${stderr.slice(-2000)}`);
  }
  return { ms, host };
}

export const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

/** Runs the contenders in turn, `runs` times after a warm-up, so that drift hits all alike. Gives medians. */
export async function race(contenders, runs) {
  const times = contenders.map(() => []);
  const hosts = [];
  for (let run = 0; run <= runs; run++) {
    for (const [i, contender] of contenders.entries()) {
      const { ms, host } = await runOnce(contender);
      if (run > 0) times[i].push(ms);
      hosts[i] = host;
    }
  }
  const results = [];
  for (const [i, contender] of contenders.entries()) {
    results.push({ name: contender.name, ms: median(times[i]), mb: await peakMb(contender), host: hosts[i] });
  }
  return results;
}

/** In a run of its own, since the wrapper takes time. NaN without GNU time. */
async function peakMb(contender) {
  if (!GNU_TIME) return NaN;
  const report = join(base, "peak");
  await runOnce(contender, [GNU_TIME, "-f", "%M", "-o", report]);
  return Number(readFileSync(report, "utf8")) / 1024;
}

export const ratio = (a, b) => `${(a / b).toFixed(2)}×`;

export function table(title, header, rows) {
  const cells = (row) => `| ${row.map((cell) => (typeof cell === "number" ? Math.round(cell) : cell)).join(" | ")} |`;
  console.log([`\n### ${title}\n`, cells(header), cells(header.map(() => "---")), ...rows.map(cells)].join("\n"));
}
