import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { startHost } from "./host.js";
import { calls, say } from "./replies.js";
import { describeTree } from "./tree.js";

/** A small seeded generator of numbers from 0 up to 1. */
export const seeded = (seed) => () => (seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0) / 2 ** 32;

const resultsIn = (messages) => messages.filter(({ role }) => role === "tool");

/**
 * Kills a tool-heavy run at a seeded moment, resumes its session, and returns what is wrong, if anything.
 * Every other run has a small window, so that kills also fall around compactions.
 */
export async function killAndResume(cli, folder, random) {
  const [request, delay, compacts] = [Math.floor(random() * 12), random() * 25, random() < 0.5];
  mkdirSync(folder, { recursive: true });
  let victim;
  let resuming = false;
  const host = await startHost(({ index, body }) => {
    if (index === request && !resuming) setTimeout(() => victim.kill("SIGKILL"), delay);
    if (!body.tools || body.messages.at(-1).content === "go on") return say("done");
    const file = ["read", { file_path: "f", offset: index + 1, limit: 300 }];
    return calls([
      ["Bash", { command: `seq ${index} 900 | tee f` }],
      file,
      file,
      ["Bash", { command: `echo ${index}` }],
    ]);
  });
  const env = {
    PATH: process.env.PATH,
    HOME: folder,
    TMPDIR: folder,
    OPENROUTER_BASE_URL: host.url,
    OPENROUTER_API_KEY: "k",
  };
  if (compacts) env.AGENT_LOOP_MAX_CONTEXT_TOKENS = "12000";
  const start = (...args) =>
    spawn(process.execPath, [cli, "-q", ...args], { cwd: folder, env, stdio: ["ignore", "ignore", "pipe"] });

  try {
    victim = start("-m", "m", "-p", "work", "--max-rounds", "999");
    if ((await once(victim, "exit"))[1] !== "SIGKILL") return "the run ended before it was killed";
    resuming = true;
    const resumed = start("-c", "-p", "go on");
    const [stderr, [code]] = await Promise.all([text(resumed.stderr), once(resumed, "close")]);
    if (code !== 0 || host.faults.length > 0) return `the resume failed: ${host.faults} ${stderr}`;

    const sessions = join(folder, ".local/state/agent-loop/sessions");
    const lines = readFileSync(join(sessions, readdirSync(sessions)[0]), "utf8")
      .trimEnd()
      .split("\n");
    const onDisk = resultsIn(lines.flatMap((line) => JSON.parse(line).message ?? [])).map((result) => [
      result.toolCallId,
      result.content,
    ]);
    const resent = resultsIn(host.requests.at(-1).body.messages).map((result) => [result.tool_call_id, result.content]);
    // A compacted context may hold a stub in place of a result; the file still has the whole.
    const kept = new Map(compacts ? onDisk : resent);
    const seen = host.requests
      .flatMap(({ body }) => resultsIn(body.messages))
      .filter(({ content }) => !/\[(Old result|truncated)/.test(content));
    return seen.some((result) => kept.get(result.tool_call_id) !== result.content)
      ? "a result that the host had seen is lost"
      : undefined;
  } finally {
    host.close();
  }
}

/**
 * Kills a run that changes files at a seeded moment, undoes it, and returns what is wrong, if anything. Each call has
 * files of its own, so that the one call which the kill may have cut short can be told from those that finished.
 */
export async function killAndUndo(cli, folder, random) {
  const [request, delay] = [1 + Math.floor(random() * 6), random() * 60];
  const cwd = join(folder, "work");
  mkdirSync(cwd, { recursive: true });
  const steps = Array.from({ length: 40 }, (_, i) => i);
  for (const i of steps)
    for (const name of ["edited", "removed"]) writeFileSync(join(cwd, `${name}-${i}-`), `${name} ${i}`);
  const before = describeTree(cwd);
  let victim;
  const host = await startHost(({ index }) => {
    if (index === request) setTimeout(() => victim.kill("SIGKILL"), delay);
    return calls([
      ["run_command", { command: `echo x >>edited-${index}-; rm removed-${index}-; date >added-${index}-` }],
    ]);
  });
  const env = {
    PATH: process.env.PATH,
    HOME: folder,
    TMPDIR: folder,
    OPENROUTER_BASE_URL: host.url,
    OPENROUTER_API_KEY: "k",
  };
  const start = (...args) =>
    spawn(process.execPath, [cli, "-q", ...args], { cwd, env, stdio: ["ignore", "ignore", "pipe"] });
  try {
    victim = start("-m", "m", "-p", "work", "--build");
    if ((await once(victim, "exit"))[1] !== "SIGKILL") return "the run ended before it was killed";
    const undo = start("--undo");
    const [stderr, [code]] = await Promise.all([text(undo.stderr), once(undo, "close")]);
    if (code !== 0) return `the undo failed: ${stderr}`;
    const finished = (lines) => lines.filter((line) => !line.includes(`-${host.requests.length - 1}-"`)).join("\n");
    return finished(describeTree(cwd)) === finished(before) ? undefined : "a finished call's change was not undone";
  } finally {
    host.close();
  }
}

/** Kills a batch at a seeded moment, resumes it, and returns what is wrong, if anything. */
export async function killBatch(cli, folder, random) {
  const items = Array.from({ length: 200 }, (_, i) => `item-${i}`);
  const [request, delay] = [20 + Math.floor(random() * 120), random() * 3];
  mkdirSync(folder, { recursive: true });
  let victim;
  const itemIn = ({ body }) => /item-\d+/.exec(body.messages[1].content)[0];
  const host = await startHost((asked) => {
    const isVictim = asked.headers["x-run"] === "first";
    if (isVictim && asked.index === request) setTimeout(() => victim.kill("SIGKILL"), delay);
    // The last is held back, so that the batch cannot end before it is killed.
    return isVictim && itemIn(asked) === items.at(-1) ? () => {} : say(`re ${itemIn(asked)}`);
  });
  const env = { PATH: process.env.PATH, HOME: folder, OPENROUTER_BASE_URL: host.url, OPENROUTER_API_KEY: "k" };
  function start(run) {
    const child = spawn(
      process.execPath,
      [cli, "-q", "-m", "m", "-p", "Label", "--each", "lines", "--session", "s", "--header", `X-Run: ${run}`],
      { cwd: folder, env },
    );
    child.stdin.end(items.join("\n"));
    return child;
  }
  const wholeLines = (all) =>
    all
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  try {
    victim = start("first");
    const [printed] = await Promise.all([text(victim.stdout), once(victim, "close")]);
    const sessions = join(folder, ".local/state/agent-loop/sessions");
    const saved = wholeLines(readFileSync(join(sessions, readdirSync(sessions)[0]), "utf8")).flatMap(
      ({ answer }) => answer?.slice(3) ?? [],
    );
    if (wholeLines(printed).some(({ item }) => !saved.includes(item))) return "an item was printed but not saved";
    const answers = wholeLines(await text(start("second").stdout)).map(({ answer }) => answer);
    if (answers.join() !== items.map((item) => `re ${item}`).join()) return "an item is lost, doubled or out of order";
    const askedAgain = host.requests.filter(({ headers }) => headers["x-run"] === "second").map(itemIn);
    return askedAgain.some((item) => saved.includes(item)) ? "a saved item was asked again" : undefined;
  } finally {
    host.close();
  }
}
