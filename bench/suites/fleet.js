import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { crowdedHost, recipes, writeLauncher } from "../../test/support/recipes.js";
import { folder, runOnce, table } from "../measure.js";

const JOBS = 200;

export default async function fleet() {
  if (spawnSync("sh", ["-c", "command -v parallel && command -v jq"]).status !== 0)
    return console.log("\nThe fleet suite needs GNU parallel and jq.");
  const cwd = folder("fleet");
  const items = Array.from({ length: JOBS }, (_, i) => `report ${i}`);
  writeFileSync(join(cwd, "items.txt"), `${items.join("\n")}\n`);
  writeLauncher(join(cwd, "agent-loop"));
  writeFileSync(join(cwd, "triage.sh"), recipes["Triage hundreds of items"]);
  const { script, counts } = crowdedHost(20, 6000);
  // Five failures in a row end a job and stop the batch, which is then run again, as the recipe says.
  const batch =
    "export PATH=$PWD:$PATH AGENT_LOOP_MODEL=m; for try in 1 2 3; do echo >>passes; bash triage.sh && exit; done";
  const { ms } = await runOnce({ name: "fleet", cwd, script, command: () => ["bash", "-c", batch] });

  const lines = readFileSync(join(cwd, "triage.jsonl"), "utf8")
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
  const labelled = lines.filter(({ label }) => label === "bug").map(({ item }) => item);
  if (lines.length !== JOBS || items.some((item) => !labelled.includes(item)))
    throw new Error("A line is lost or doubled.");
  table(
    `${JOBS} jobs, 16 at a time; 20 requests in 6 s, a fifth of them failing`,
    ["Measure", "Value"],
    [
      ["Valid lines, each once", lines.length],
      ["Passes of the batch", readFileSync(join(cwd, "passes")).length],
      ["Requests refused by the limit, per job", (counts.limited / JOBS).toFixed(2)],
      ["Requests failed, per job", (counts.failed / JOBS).toFixed(2)],
      ["Seconds", ms / 1000],
    ],
  );
}
