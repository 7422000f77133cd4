import { readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect } from "vitest";
import { parse } from "yaml";
import { ROOT, writeFiles } from "./cli.js";

const source = readFileSync(join(ROOT, "action.yml"), "utf8");
export const action = parse(source);

/** Lints a workflow with the Action as a local one, so that actionlint knows its inputs and outputs. */
export function lintWorkflow(w, workflow) {
  writeFiles(w.cwd, {
    "agent-loop/action.yml": source,
    ".github/workflows/test.yml": workflow.replace("OWNER/agent-loop@main", "./agent-loop"),
  });
  return w.shell("git init -q; actionlint");
}

function readOutputs(text) {
  const outputs = {};
  for (const lines = text.split("\n").slice(0, -1); lines.length > 0;) {
    const [, name, operator, value] = /^(.*?)(=|<<)(.*)$/.exec(lines.shift());
    outputs[name] =
      operator === "="
        ? value
        : lines
            .splice(0, lines.indexOf(value) + 1)
            .slice(0, -1)
            .join("\n");
  }
  return outputs;
}

/** Runs the Action's step as a runner would. `commands` are the lines that a runner would obey. */
export async function runAction(w, inputs) {
  expect(Object.keys(action.inputs)).toEqual(expect.arrayContaining(Object.keys(inputs)));
  const [step] = action.runs.steps;
  const fill = (text) =>
    text.replace(/\$\{\{ inputs\.(\S+) \}\}/g, (_, name) => inputs[name] ?? action.inputs[name].default ?? "");
  const files = { GITHUB_OUTPUT: join(w.base, "output"), GITHUB_STEP_SUMMARY: join(w.base, "summary") };
  for (const path of Object.values(files)) writeFileSync(path, "");
  const env = Object.fromEntries(Object.entries(step.env).map(([name, value]) => [name, fill(value)]));
  const run = await w.shell(fill(step.run), {
    cwd: resolve(w.cwd, fill(step["working-directory"])),
    env: { ...env, ...files, GITHUB_ACTION_PATH: ROOT },
  });
  return {
    ...run,
    outputs: readOutputs(w.read(files.GITHUB_OUTPUT)),
    summary: w.read(files.GITHUB_STEP_SUMMARY),
    commands: `${run.stdout}\n${run.stderr}`.split(/[\r\n]/).filter((line) => /^\s*::|##\[/.test(line)),
  };
}
