import { openSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { crowdedHost } from "../../test/support/recipes.js";
import { agentLoop, folder, runOnce, table } from "../measure.js";

const ITEMS = 200;
const [LIMIT, WINDOW_MS] = [20, 6000];

export default async function fleet() {
  const path = join(folder("fleet"), "items.txt");
  writeFileSync(path, Array.from({ length: ITEMS }, (_, i) => `report ${i}\n`).join(""));
  const { script, counts } = crowdedHost(LIMIT, WINDOW_MS);
  const { ms, host } = await runOnce({
    ...agentLoop(["--each", "lines"]),
    script,
    stdin: () => openSync(path, "r"),
    check: ({ stdout }) => stdout.match(/"status":"done"/g).length === ITEMS,
  });
  const taken = host.requests.length - counts.limited;
  // The first window's requests need no wait.
  const leastMs = (Math.ceil(taken / LIMIT) - 1) * WINDOW_MS;
  table(
    `${ITEMS} items, 16 at a time; ${LIMIT} requests in ${WINDOW_MS / 1000} s, a fifth of them failing`,
    ["Measure", "Value"],
    [
      ["Requests refused by the limit, per item", (counts.limited / ITEMS).toFixed(2)],
      ["Requests failed, per item", (counts.failed / ITEMS).toFixed(2)],
      ["Seconds", ms / 1000],
      ["Share of the allowed rate", `${Math.round((leastMs / ms) * 100)}%`],
    ],
  );
}
