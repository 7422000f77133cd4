import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { parseArgs } from "node:util";
import { execa } from "execa";
import { CLI, folder, table } from "../measure.js";
import { chosenPeers } from "../peers.js";
import { startRelay } from "./relay.js";
import { HALVES } from "./tasks.js";

const option = (value) => ({ type: "string", default: value });
const { values: flags, positionals: only } = parseArgs({
  allowPositionals: true,
  options: {
    model: { type: "string", short: "m" },
    "base-url": option(),
    half: option(),
    pi: option(),
    transcripts: option(),
    seconds: option("300"),
  },
});
const key = flags["base-url"] ? process.env.AGENT_LOOP_API_KEY : process.env.OPENROUTER_API_KEY;
if (!flags.model || !(key || flags["base-url"]) || (flags.half && !HALVES[flags.half])) {
  console.error(
    "Usage: npm run eval -- -m MODEL [--base-url URL] [--half tune|report] [--pi COMMAND] [--transcripts DIR] [--seconds N] [TASK…]",
  );
  console.error("Without --base-url it needs OPENROUTER_API_KEY.");
  process.exit(2);
}

const ours = {
  name: "agent-loop",
  command({ url, env, model, task }) {
    env[flags["base-url"] ? "AGENT_LOOP_BASE_URL" : "OPENROUTER_BASE_URL"] = url;
    const schema = task.schema ? ["--json-schema", JSON.stringify(task.schema)] : [];
    return [process.execPath, CLI, "-m", model, "-p", task.prompt, ...(task.flags ?? []), ...schema];
  },
};

async function attempt(agent, name, task) {
  const [cwd, home] = ["work", "home"].map((part) => folder(`${agent.name}/${name}/${part}`));
  for (const [path, content] of Object.entries(task.files ?? {})) {
    mkdirSync(dirname(join(cwd, path)), { recursive: true });
    writeFileSync(join(cwd, path), content);
  }
  const relay = await startRelay((flags["base-url"] ?? "https://openrouter.ai/api/v1").replace(/\/$/, ""), key);
  const env = { PATH: process.env.PATH, HOME: home, OPENROUTER_API_KEY: "made-up" };
  // A peer has no flag for a schema, so it is told in words.
  const prompt = task.schema
    ? `${task.prompt} Answer with only JSON that is valid under this schema: ${JSON.stringify(task.schema)}`
    : task.prompt;
  const [file, ...args] = agent.command({ url: relay.url, home, env, model: flags.model, prompt, task });
  const input = task.stdin ? { input: task.stdin } : { stdin: "ignore" };
  const { exitCode, stdout, stderr } = await execa(file, args, {
    cwd,
    env,
    extendEnv: false,
    reject: false,
    timeout: flags.seconds * 1000,
    ...input,
  });
  relay.close();

  const solved = exitCode === 0 && task.judge({ stdout, cwd });
  const verdict = solved ? "solved" : exitCode === 0 ? "false success" : `failed (exit ${exitCode})`;
  console.error(
    `${agent.name} · ${name} (${task.kind}) · ${verdict} · ${relay.requests} requests · ${relay.tokens} tokens`,
  );
  if (flags.transcripts) {
    mkdirSync(flags.transcripts, { recursive: true });
    writeFileSync(
      join(flags.transcripts, `${agent.name}-${name}.json`),
      JSON.stringify({ verdict, stdout, stderr, exchanges: relay.exchanges }, null, 2),
    );
  }
  return { solved, falseSuccess: exitCode === 0 && !solved, requests: relay.requests, tokens: relay.tokens };
}

const tasks = Object.entries(flags.half ? HALVES[flags.half] : { ...HALVES.tune, ...HALVES.report }).filter(
  ([name]) => only.length === 0 || only.includes(name),
);
const rows = [];
for (const agent of [ours, ...chosenPeers(flags)]) {
  const results = [];
  for (const [name, task] of tasks) results.push(await attempt(agent, name, task));
  rows.push([
    agent.name,
    ...["solved", "falseSuccess", "requests", "tokens"].map((field) =>
      results.reduce((sum, result) => sum + result[field], 0),
    ),
  ]);
}
table(`${tasks.length} tasks on ${flags.model}`, ["Agent", "Solved", "False successes", "Requests", "Tokens"], rows);
