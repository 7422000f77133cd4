// The check of review.md: each finding is at a place that exists, and a blocker rules out a yes.
import { readFileSync, realpathSync, statSync } from "node:fs";
import { normalize, relative } from "node:path";
import { filesInDiff } from "./diff-files.mjs";

function readReview() {
  try {
    return JSON.parse(readFileSync(process.env.AGENT_LOOP_ANSWER_FILE, "utf8"));
  } catch {
    return undefined;
  }
}

/** 0 unless the path is a file in the workspace. An empty file has one line, so that a finding can point at it. */
function linesInWorkspace(file) {
  try {
    if (relative(".", realpathSync(file)).startsWith("../") || !statSync(file).isFile()) return 0;
    const bytes = readFileSync(file).subarray(0, -1);
    let lines = 1;
    for (let at = bytes.indexOf("\n"); at >= 0; at = bytes.indexOf("\n", at + 1)) lines++;
    return lines;
  } catch {
    return 0;
  }
}

function placeFaults({ file, line }, diff) {
  const ranges = diff.filter(({ paths }) => paths.includes(normalize(file))).flatMap(({ ranges }) => ranges);
  if (ranges.some(([first, last]) => first <= line && line <= last)) return [];
  const lines = linesInWorkspace(file);
  if (line <= lines) return [];
  const known = new Set([...ranges, ...(lines > 0 ? [[1, lines]] : [])].map((range) => range.join("-")));
  const paths = new Set(diff.flatMap(({ paths }) => paths));
  const hint =
    known.size > 0
      ? `Its known lines: ${[...known].slice(0, 10).join(", ")}.`
      : `Files in the diff: ${[...paths].slice(0, 20).join(", ")}.`;
  return [`${file}:${line} is in neither the diff nor the workspace. ${hint} Correct that finding, or drop it.`];
}

// An answer of the wrong shape is left to the schema, which comes next and explains it better.
const review = readReview();
const findings = (Array.isArray(review?.findings) ? review.findings : []).filter(
  (finding) => typeof finding?.file === "string" && Number.isInteger(finding.line),
);
const diff = filesInDiff(readFileSync(process.env.AGENT_LOOP_INPUT_FILE, "utf8"));
const faults = findings.flatMap((finding) => placeFaults(finding, diff));
if (review?.verdict === "yes" && findings.some(({ severity }) => severity === "blocker")) {
  faults.push('A finding is a blocker, so the verdict must be "no".');
}
for (const fault of faults) console.log(fault);
process.exitCode = faults.length > 0 ? 1 : 0;
