import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { call, say, sh } from "../../test/support/replies.js";
import { agentLoop, folder, race, ratio, ROOT, runOnce, table } from "../measure.js";

const ROUNDS = 7;
const done = [say("done")];

export default async function loop({ runs }) {
  const cwd = folder("work");
  const { host } = await runOnce({ ...agentLoop(), script: done });
  const firstRequest = join(folder("floor"), "request.json");
  writeFileSync(firstRequest, JSON.stringify(host.requests[0].body));
  const floor = {
    name: "floor",
    command: ({ url }) => [process.execPath, join(ROOT, "bench/floor.cjs"), url, firstRequest],
  };

  const rows = [];
  const commands = Array.from({ length: ROUNDS }, (_, i) => sh(`echo step ${i}`));
  for (const [job, script] of [
    ["Answer, no tool call", done],
    ["7 commands", [...commands, ...done]],
  ]) {
    const check = ({ stdout, host }) => stdout === "done\n" && host.requests.length === script.length;
    const [bare, ours] = await race(
      [floor, agentLoop()].map((who) => ({ ...who, script, check })),
      runs,
    );
    rows.push([job, bare.ms, ours.ms, ratio(ours.ms, bare.ms), bare.mb, ours.mb, ratio(ours.mb, bare.mb)]);
  }
  table("The loop", ["Job", "Floor, ms", "ms", "Ratio", "Floor, MB", "MB", "Ratio"], rows);
  console.log(`\nFirst request: ${host.requests[0].bytes} bytes.`);

  writeFileSync(join(cwd, "line"), Buffer.alloc(300e6, "x"));
  const floods = [];
  for (const [job, reply] of [
    ["A command prints 300 MB", sh("cat line")],
    ["read opens a 300 MB line", call("read", { file_path: "line" })],
  ]) {
    const [{ ms, mb }] = await race([{ ...agentLoop(), script: [reply, ...done] }], 3);
    floods.push([job, ms, mb]);
  }
  table("Floods", ["Job", "ms", "MB"], floods);
}
