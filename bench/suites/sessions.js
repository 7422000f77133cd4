import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { book, hardWindow, reader, ROUNDS } from "../../test/support/marathon.js";
import { say } from "../../test/support/replies.js";
import { agentLoop, folder, median, race, runOnce, table } from "../measure.js";

const script = [say("done")];

export default async function sessions({ runs }) {
  await longRun();

  const home = folder("crowded");
  await runOnce({ ...agentLoop(), script, home });
  const saved = join(home, ".local/state/agent-loop/sessions");
  const sample = readFileSync(join(saved, readdirSync(saved)[0]), "utf8");
  for (let i = 1; i < 10_000; i++) writeFileSync(join(saved, `copy${i}.jsonl`), sample);
  const lists = [agentLoop(["-c"]), agentLoop(["--list-sessions"], [])].map((who) => ({ ...who, script, home }));
  const [resume, list] = await race(lists, Math.ceil(runs / 3));
  const [saving, notSaving] = await race(
    [agentLoop(), agentLoop(["--no-session"])].map((who) => ({ ...who, script })),
    runs * 3,
  );
  table(
    "Sessions",
    ["Job", "ms"],
    [
      ["-c with 10,000 saved", resume.ms],
      ["--list-sessions with 10,000 saved", list.ms],
      ["What saving adds to a plain run", (saving.ms - notSaving.ms).toFixed(1)],
    ],
  );
}

async function longRun() {
  writeFileSync(join(folder("work"), "book"), book());
  const { host } = await runOnce({
    ...agentLoop(["--max-rounds", `${ROUNDS}`]),
    script: reader(),
    hostOptions: hardWindow("bench/model"),
  });

  // A prefix cache serves whatever a request shares with the start of the one before it.
  const bodies = host.requests.map(({ body }) => Buffer.from(JSON.stringify(body)));
  const shared = bodies.slice(1).map((body, i) => body.findIndex((byte, at) => byte !== bodies[i][at]));
  const sum = (numbers) => numbers.reduce((a, b) => a + b);
  // From one reply to the next request, so that the host's own work is left out.
  const gaps = host.requests.slice(1).map(({ arrived }, i) => arrived - host.requests[i].answered);
  const roundMs = (last) => median(gaps.slice(last - 20, last)).toFixed(1);
  table(
    `${ROUNDS} rounds in a 32k window`,
    ["Measure", "Value"],
    [
      ["Input tokens, at 4 bytes each", sum(host.requests.map(({ tokens }) => tokens))],
      [
        "Share that a prefix cache would serve",
        `${((100 * sum(shared)) / sum(bodies.map(({ length }) => length))).toFixed(1)}%`,
      ],
      ["Requests for a summary", host.requests.length - ROUNDS],
      ["Overflow refusals", host.overflows],
      ["A round near round 50, ms", roundMs(60)],
      ["A round near round 500, ms", roundMs(ROUNDS)],
    ],
  );
}
