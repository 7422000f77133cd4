import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { rgPath } from "@vscode/ripgrep";
import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { call, say } from "../../test/support/replies.js";
import { chart } from "../chart.js";
import { agentLoop, folder, race, ratio, ROOT, runOnce, table } from "../measure.js";
import { chosenPeers } from "../peers.js";

const ROUNDS = 7;
const OWN_CALLS = { shell: (command) => ["Bash", { command }], read: (file_path) => ["read", { file_path }] };

const JOBS = {
  "Answer, no tool call": () => [],
  "7 commands": ({ shell }) => Array.from({ length: ROUNDS }, (_, i) => shell(`echo step-${i}`)),
  "7 reads and commands": ({ shell, read }) =>
    Array.from({ length: ROUNDS }, (_, i) => (i % 2 ? shell(`echo step-${i}`) : read(`note-${i}`))),
};

const withTools = ({ requests }) => requests.filter(({ body }) => body.tools);

/** One for each program, since what a peer leaves in it would show in agent-loop's listing. */
function workspace(name) {
  const path = folder(`work-${name}`);
  for (let i = 0; i < ROUNDS; i++) writeFileSync(join(path, `note-${i}`), `step-${i}\n`);
  return path;
}

function contender(who, job) {
  const steps = job(who);
  // crush also asks, with no tools, for a title.
  const script = ({ body }) => {
    const step = body.tools && steps[body.messages.filter(({ role }) => role === "tool").length];
    return step ? call(...step) : say("done");
  };
  const check = ({ stdout, host }) => {
    const results = withTools(host)
      .at(-1)
      .body.messages.filter(({ role }) => role === "tool");
    return stdout.trim() === "done" && steps.every((_, i) => JSON.stringify(results[i]).includes(`step-${i}`));
  };
  return { ...who, cwd: workspace(who.name), script, check };
}

export default async function loop(flags) {
  const { host } = await runOnce({ ...agentLoop(), cwd: workspace("agent-loop"), script: [say("done")] });
  const firstRequest = join(folder("floor"), "request.json");
  writeFileSync(firstRequest, JSON.stringify(host.requests[0].body));
  const floor = {
    name: "floor",
    command: ({ url }) => [process.execPath, join(ROOT, "bench/floor.cjs"), url, firstRequest],
  };
  const everyone = [{ ...floor, ...OWN_CALLS }, { ...agentLoop(), ...OWN_CALLS }, ...chosenPeers(flags)];

  const groups = [];
  for (const [title, job] of Object.entries(JOBS)) {
    const results = await race(
      everyone.map((who) => contender(who, job)),
      flags.runs,
    );
    const tokens = ({ requests }) => requests.reduce((sum, { body }) => sum + countTokens(JSON.stringify(body)), 0);
    const rows = results.map(({ name, ms, mb, host }) => [
      name,
      ms,
      ratio(ms, results[0].ms),
      mb,
      withTools(host)[0].bytes,
      tokens(host),
    ]);
    table(title, ["Program", "ms", "Of the floor", "Peak MB", "First request, bytes", "Tokens sent"], rows);
    groups.push({ title, results });
  }
  if (flags.chart) writeFileSync(flags.chart, chart(groups));

  const [{ unpackedSize }] = JSON.parse(
    execFileSync("npm", ["pack", "--dry-run", "--json", "--ignore-scripts"], { cwd: ROOT }),
  );
  const ripgrepKb = parseInt(execFileSync("du", ["-sk", dirname(dirname(rgPath))]));
  console.log(`\nInstalled size: ${((unpackedSize + ripgrepKb * 1024) / 1e6).toFixed(1)} MB.`);
}
