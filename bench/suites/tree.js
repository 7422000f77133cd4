import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { rgPath } from "@vscode/ripgrep";
import { call, say } from "../../test/support/replies.js";
import { agentLoop, folder, race, ratio, runOnce, table } from "../measure.js";

const done = say("NO_CHANGE: done");

function plant() {
  for (let i = 0; i < 1000; i++) {
    const parent = folder(`tree/package-${i % 40}/module-${i}`);
    for (let j = 0; j < 100; j++) {
      const rare = (i * 100 + j) % 997 === 0;
      writeFileSync(
        join(parent, `file-${j}.${rare ? "md" : "ts"}`),
        `export const n = ${i * 100 + j};\n`.repeat(20) + (rare ? "needle\n" : ""),
      );
    }
  }
  execFileSync(
    "bash",
    [
      "-c",
      "git init -q && git add . && git -c gc.auto=0 -c user.name=b -c user.email=b@example.com commit -qm tree && git gc -q",
    ],
    { cwd: folder("tree") },
  );
  return folder("tree");
}

export default async function tree({ runs }) {
  const cwd = plant();
  const ours = (replies, args = ["--build", "--no-verify"]) => ({
    ...agentLoop(args),
    cwd,
    script: [...replies, done],
  });
  const rg = (...args) => ({
    name: "rg",
    cwd,
    script: [],
    command: () => [rgPath, "--hidden", "--glob=!.git", ...args, "."],
  });
  const hits = ({ host }) => host.requests.at(-1).body.messages.at(-1).content.split("\n").length === 101;
  const command = [call("run_command", { command: "date +%N >package-0/module-0/file-1.ts" })];
  const [startUp, grep, bareGrep, glob, bareGlob, all, bareAll, watched, unwatched] = await race(
    [
      ours([]),
      { ...ours([call("grep", { pattern: "needle" })]), check: hits },
      rg("--line-number", "needle"),
      { ...ours([call("glob", { pattern: "**/*.md" })]), check: hits },
      rg("--files", "--sortr=modified", "--glob=*.md"),
      ours([call("glob", { pattern: "**" })]),
      rg("--files", "--sortr=modified"),
      ours(command),
      ours(command, ["--tools", "run_command"]),
    ],
    Math.ceil(runs / 3),
  );
  const row = (name, { ms }, bare) => [name, bare.ms, ms, ratio(ms - startUp.ms, bare.ms)];
  table(
    "A tree of 100,000 files",
    ["Job", "Bare rg, ms", "Whole run, ms", "Ratio, less start-up"],
    [
      row("grep, 101 matches", grep, bareGrep),
      row("glob, 101 matches", glob, bareGlob),
      row("glob, every file", all, bareAll),
    ],
  );
  console.log(`\nStart-up with --build: ${Math.round(startUp.ms)} ms.`);
  console.log(`Noticing and saving a change adds ${Math.round(watched.ms - unwatched.ms)} ms.`);
  const home = folder("home-kept");
  await runOnce({ ...ours(command), home });
  console.log(
    `What is kept of it takes ${parseInt(execFileSync("du", ["-sk", join(home, ".local/state/agent-loop/changes")]))} KB.`,
  );
  console.log(`First request with --build: ${startUp.host.requests[0].bytes} bytes.`);
}
