import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { startHost } from "../test/support/host.js";
import { call, say, sh } from "../test/support/replies.js";

const PROMPT = "How many orders are in orders.csv, and what are they worth?";

const host = await startHost(({ index, body }) => {
  if (index === 0) return call("read", { file_path: "orders.csv" });
  if (index === 1) return sh("awk -F, 'NR > 1 { n++; sum += $2 } END { print n, sum }' orders.csv");
  const [count, sum] = body.messages.at(-1).content.trim().split(" ");
  return say(`orders.csv holds ${count} orders worth ${sum} in all.`);
});
const cwd = mkdtempSync(join(tmpdir(), "agent-loop-demo-"));
writeFileSync(join(cwd, "orders.csv"), "item,price\ntea,4.5\nkettle,39\ncups,18\n");

console.error("The model is scripted, and runs on this machine. The CLI and its tools are real.\n");
console.error(`$ agent-loop -m scripted -p "${PROMPT}"`);
const args = [join(import.meta.dirname, "../dist/cli.cjs"), "--base-url", host.url, "-m", "scripted", "-p", PROMPT];
const env = { PATH: process.env.PATH, TERM: process.env.TERM, NO_COLOR: process.env.NO_COLOR, HOME: cwd };
[process.exitCode] = await once(
  spawn(process.execPath, args, { cwd, env, stdio: ["ignore", "inherit", "inherit"] }),
  "exit",
);
host.close();
rmSync(cwd, { recursive: true });
