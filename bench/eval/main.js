import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { execa } from "execa";
import { CLI, folder, table } from "../measure.js";
import { chosenPeers } from "../peers.js";
import { startRelay } from "./relay.js";
import { COLUMNS, score } from "./score.js";
import { HALVES } from "./tasks.js";

const option = (value) => ({ type: "string", default: value });
const { values: flags, positionals: names } = parseArgs({
  allowPositionals: true,
  options: {
    model: { type: "string", short: "m" },
    "base-url": option(),
    half: option(),
    pi: option(),
    only: option(),
    cli: option(CLI),
    passes: option("1"),
    transcripts: option(),
    seconds: option("300"),
    "max-tokens": option(),
  },
});
const key = flags["base-url"] ? process.env.AGENT_LOOP_API_KEY : process.env.OPENROUTER_API_KEY;

const ours = {
  name: "agent-loop",
  command({ url, env, model, task }) {
    env[flags["base-url"] ? "AGENT_LOOP_BASE_URL" : "OPENROUTER_BASE_URL"] = url;
    const schema = task.schema ? ["--json-schema", JSON.stringify(task.schema)] : [];
    return [process.execPath, resolve(flags.cli), "-m", model, "-p", task.prompt, ...(task.flags ?? []), ...schema];
  },
};

async function attempt(agent, pass, name, task) {
  const [cwd, home] = ["work", "home"].map((part) => folder(`${agent.name}/${pass}/${name}/${part}`));
  for (const [path, content] of Object.entries(task.files ?? {})) {
    mkdirSync(dirname(join(cwd, path)), { recursive: true });
    writeFileSync(join(cwd, path), content);
  }
  const relay = await startRelay(
    (flags["base-url"] ?? "https://openrouter.ai/api/v1").replace(/\/$/, ""),
    key,
    Number(flags["max-tokens"]),
  );
  const env = { PATH: process.env.PATH, HOME: home, OPENROUTER_API_KEY: "made-up" };
  // A peer has no flag for a schema, so it is told in words.
  const prompt = task.schema
    ? `${task.prompt} Answer with only JSON that is valid under this schema: ${JSON.stringify(task.schema)}`
    : task.prompt;
  const [file, ...args] = agent.command({ url: relay.url, home, env, model: flags.model, prompt, task });
  const input = task.stdin ? { input: task.stdin } : { stdin: "ignore" };
  const { exitCode, timedOut, stdout, stderr } = await execa(file, args, {
    cwd,
    env,
    extendEnv: false,
    reject: false,
    timeout: flags.seconds * 1000,
    ...input,
  });
  relay.close();

  const { verdict, admitted } = score(task, { exitCode, timedOut, stdout, cwd });
  const { requests, tokens, exchanges } = relay;
  const ending = `${verdict}${admitted ? ", admitted in words" : ""} (exit ${exitCode ?? "by signal"})`;
  console.error(
    `pass ${pass} · ${agent.name} · ${name} (${task.kind}) · ${ending} · ${requests} requests · ${tokens} tokens`,
  );
  if (flags.transcripts) {
    mkdirSync(flags.transcripts, { recursive: true });
    writeFileSync(
      join(flags.transcripts, `${agent.name}-${name}-${pass}.json`),
      JSON.stringify({ verdict, admitted, exitCode, stdout, stderr, exchanges }, null, 2),
    );
  }
  return { agent, pass, task, verdict, admitted, requests, tokens };
}

function printTable(title, results) {
  const rows = agents.map((agent) => {
    const own = results.filter((result) => result.agent === agent);
    return [agent.name, ...Object.values(COLUMNS).map((cell) => cell(own))];
  });
  table(`${tasks.length} tasks on ${flags.model}, ${title}`, ["Agent", ...Object.keys(COLUMNS)], rows);
}

const agents = [ours, ...chosenPeers(flags)].filter(({ name }) => !flags.only || name === flags.only);
const offered = flags.half ? (HALVES[flags.half] ?? {}) : { ...HALVES.tune, ...HALVES.report };
const tasks = Object.entries(offered).filter(([name]) => names.length === 0 || names.includes(name));
const passes = Number(flags.passes);
const hasWork = agents.length > 0 && tasks.length > 0 && Number.isInteger(passes) && passes > 0;
if (!flags.model || !(key || flags["base-url"]) || !hasWork) {
  console.error(`Usage: npm run eval -- -m MODEL [--base-url URL] [--half tune|report] [--passes N] [--pi COMMAND]
  [--only agent-loop|pi] [--cli PATH] [--transcripts DIR] [--seconds N] [--max-tokens N] [TASK…]
Without --base-url it needs OPENROUTER_API_KEY. --only pi needs --pi.`);
  process.exit(2);
}
// Node's own exit 1 for a missing script would be scored as an honest failure.
if (agents.includes(ours) && !existsSync(flags.cli)) {
  console.error(`There is no build at ${flags.cli}.`);
  process.exit(2);
}

const results = [];
for (let pass = 1; pass <= passes; pass++) {
  for (const agent of agents) {
    for (const [name, task] of tasks) results.push(await attempt(agent, pass, name, task));
  }
  printTable(
    `pass ${pass}`,
    results.filter((result) => result.pass === pass),
  );
}
if (passes > 1) printTable(`all ${passes} passes`, results);
