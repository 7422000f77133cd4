// All that the step tells the runner. The model's text passes through here, and must stay text.
import { spawnSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { appendFileSync, existsSync } from "node:fs";
import { join, relative } from "node:path";
import { createInterface } from "node:readline";

const LEVELS = new Map([
  ["blocker", "error"],
  ["major", "warning"],
  ["minor", "notice"],
]);
/** GitHub drops a summary of more than 1 MiB. */
const MAX_SUMMARY_CHARACTERS = 100_000;

/** The runner obeys `::x::` at the start of a line, and `##[x]` anywhere in one. */
const withoutCommands = (text) => text.replaceAll("##[", "## [");

export async function logAsText(stream) {
  for await (const line of createInterface({ input: stream, crlfDelay: Infinity })) {
    console.log(`| ${withoutCommands(line)}`);
  }
}

function annotate(level, message, properties) {
  const escape = (value, special) => withoutCommands(String(value)).replace(special, encodeURIComponent);
  const list = Object.entries(properties).map(([name, value]) => `${name}=${escape(value, /[%\r\n:,]/g)}`);
  console.log(`::${level} ${list.join(",")}::${escape(message, /[%\r\n]/g)}`);
}

/** A code block, so that no image, link or HTML in it is rendered. */
function asCodeBlock(text) {
  const shown = text.length > MAX_SUMMARY_CHARACTERS ? `${text.slice(0, MAX_SUMMARY_CHARACTERS)}\n(cut short)` : text;
  const longest = (shown.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}text\n${shown}\n${fence}`;
}

/** Annotations take paths from the repository's root, and a finding's may start there or in the working directory. */
function pathInRepository(file) {
  const root = spawnSync("git", ["rev-parse", "--show-toplevel"], { encoding: "utf8" }).stdout?.trim() || ".";
  return !existsSync(file) && existsSync(join(root, file)) ? file : relative(root, file);
}

const isFinding = (finding) =>
  typeof finding?.file === "string" && Number.isInteger(finding.line) && LEVELS.has(finding.severity);

/** Gives the step's exit code. */
export function report({ exit_code, answer, data, error }) {
  const all = Array.isArray(data?.findings) ? data.findings : [];
  const findings = [...LEVELS.keys()].flatMap((severity) =>
    all.filter(isFinding).filter((f) => f.severity === severity),
  );
  const isBlocked = all.some((finding) => finding?.severity === "blocker");
  const failure = error && [error.message, error.hint].filter(Boolean).join("\n");

  for (const { file, line, severity, message } of findings) {
    annotate(LEVELS.get(severity), message, { file: pathInRepository(file), line, title: severity });
  }
  if (failure) annotate("error", failure, { title: "agent-loop" });
  else if (exit_code !== 0 && !isBlocked) annotate("error", "The verdict is no.", { title: "agent-loop" });

  const delimiter = randomUUID();
  const outputs = `exit-code=${exit_code}\nanswer<<${delimiter}\n${answer ?? ""}\n${delimiter}\n`;
  appendFileSync(process.env.GITHUB_OUTPUT, outputs);

  const listed = findings.map(({ file, line, severity, message }) => `[${severity}] ${file}:${line}\n${message}`);
  const body = [failure, ...(listed.length > 0 ? listed : [answer])].filter(Boolean).join("\n\n");
  const heading = `### agent-loop ${exit_code === 0 && !isBlocked ? "passed" : "failed"} (exit ${exit_code})`;
  appendFileSync(process.env.GITHUB_STEP_SUMMARY, `${heading}\n\n${asCodeBlock(body)}\n`);
  return exit_code || (isBlocked ? 1 : 0);
}
