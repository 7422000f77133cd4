import { appendFileSync, cpSync, openSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import pty from "@lydell/node-pty";
import { call, delta, DONE, event, json, raw, say, sh } from "../../test/support/replies.js";
import { agentLoop, CLI, folder, median, race, ratio, ROOT, runOnce, table } from "../measure.js";

const done = say("done");
const prose = (bytes) =>
  Array.from({ length: bytes / 50 }, (_, i) => `${i}: the quick brown fox jumps over`.padEnd(49, ".")).join("\n");

/** A reply in deltas of four bytes, encoded once so that the host's own work is not timed. */
function trickle(text, wrap, finish) {
  const deltas = text.match(/[^]{1,4}/g).map((part) => event(delta(wrap(part))));
  return raw(Buffer.from(deltas.join("") + event(delta({}, finish)) + DONE));
}
const longAnswer = (bytes) => [trickle(prose(bytes), (content) => ({ content }), "stop")];
const longWrite = (bytes) => {
  const args = JSON.stringify({ file_path: "written", content: prose(bytes) });
  return [
    trickle(
      args,
      (part) => ({ tool_calls: [{ index: 0, function: { name: "write_file", arguments: part } }] }),
      "tool_calls",
    ),
    done,
  ];
};

/** A session of `bytes`, most of it history from before its last compaction. Each run resumes a fresh copy. */
async function savedSession(bytes) {
  const [original, home] = [folder(`saved-${bytes}`), folder(`resumed-${bytes}`)];
  await runOnce({ ...agentLoop(), script: [done], home: original });
  const sessions = join(original, ".local/state/agent-loop/sessions");
  const line = (entry) => `${JSON.stringify(entry)}\n`;
  const content = prose(5000);
  const round = (_, i) =>
    line({
      type: "message",
      message: { role: "assistant", toolCalls: [{ id: `c${i}`, name: "read", args: { file_path: "f" } }] },
    }) + line({ type: "message", message: { role: "tool", toolCallId: `c${i}`, name: "read", content } });
  const context = line({ type: "context", messages: [{ role: "user", content: "Do the task." }] });
  appendFileSync(
    join(sessions, readdirSync(sessions)[0]),
    Array.from({ length: bytes / 5000 }, round).join("") + context,
  );
  return { ...agentLoop(["-c"]), home, before: () => cpSync(original, home, { recursive: true }) };
}

export default async function features({ runs }) {
  const cwd = folder("work");
  const file = (name, content) => {
    writeFileSync(join(cwd, name), content);
    return name;
  };
  for (let i = 0; i < 10_000; i++) writeFileSync(join(folder("work/many"), `file-${i}.txt`), "x\n");
  const [small, medium, large] = [file("small", prose(5000)), file("medium", prose(5e6)), file("large", prose(50e6))];
  file("line", Buffer.alloc(300e6, "x"));
  const models = Array.from({ length: 500 }, (_, i) => ({
    id: `vendor/model-${i}${i % 9 ? "" : ":free"}`,
    description: prose(1500),
  }));
  const routes = {
    "/key": json({ data: { usage: 1 } }),
    "/search": json({ results: [{ title: "t", url: "u", content: prose(2000) }] }),
  };
  const flag = (name) => agentLoop([name], []);
  const succeeded = ({ host }) => !host.requests.at(-1).body.messages.at(-1).content.startsWith("ERROR");
  const tool = (name, args, more) => ({
    ...agentLoop(["--tools", name, "--no-verify"]),
    script: [call(name, args), done],
    check: succeeded,
    ...more,
  });
  const edits = [{ old_string: "\n77: the", new_string: "\n77: a" }];
  const edit = (name, source) =>
    tool(
      name,
      { file_path: "edits/copy", edits, ...edits[0] },
      { before: () => cpSync(join(cwd, source), join(folder("edit/edits"), "copy")), cwd: folder("edit") },
    );
  const piped = (name) => ({
    ...agentLoop(),
    command: () => ["bash", "-c", `cat ${name} | "$@"`, "", ...agentLoop().command()],
  });
  const format = (name, script) => ({ ...agentLoop(["--output-format", name]), script });
  const writing = (bytes) => ({
    ...agentLoop(["--build", "--no-verify"]),
    cwd: folder("edit"),
    script: longWrite(bytes),
    check: succeeded,
  });
  const library = `import { runAgent } from "${ROOT}/dist/index.js"; process.exitCode = (await runAgent({ prompt: "x", model: "m" })).exit_code`;
  const everything = join(ROOT, "node_modules/@modelcontextprotocol/server-everything/dist/index.js");
  const mcp = file(
    "mcp.json",
    JSON.stringify({ mcpServers: { s: { command: process.execPath, args: [everything] } } }),
  );

  const jobs = {
    "An empty Node script": { name: "node", command: () => [process.execPath, file("empty.cjs", "")] },
    ...Object.fromEntries(
      ["--help", "--list-models", "--list-free-models", "--list-skills", "--list-sessions", "--quota"].map((name) => [
        `\`${name}\``,
        flag(name),
      ]),
    ),
    "An answer as text": agentLoop(),
    "As json": format("json", [done]),
    "As stream-json": format("stream-json", [done]),
    "Through the library": { name: "library", command: () => [process.execPath, "--input-type=module", "-e", library] },
    "`--build`": agentLoop(["--build"]),
    "`--yes-no`": { ...agentLoop(["--yes-no"]), script: [say('{"reason":"r","verdict":"yes"}')] },
    "`--json-schema`": { ...agentLoop(["--json-schema", '{"type":"array"}']), script: [say("[]")] },
    "`--mcp-config`, the reference server": agentLoop(["--mcp-config", mcp]),
    ...(process.platform === "linux" && {
      "`--sandbox`, one command": { ...agentLoop(["--sandbox"]), script: [sh("true"), done] },
    }),
    "`Bash`": tool("Bash", { command: "true" }),
    "`Bash`, printing 300 MB": tool("Bash", { command: "cat line" }),
    "`run_command`": tool("run_command", { command: "true" }),
    "`read`, 5 KB": tool("read", { file_path: small }),
    "`read_file`, 50 MB": tool("read_file", { file_path: large }),
    "`read`, a 300 MB line": tool("read", { file_path: "line" }),
    "`edit_file`, 5 KB": edit("edit_file", small),
    "`multi_edit`, 5 MB": edit("multi_edit", medium),
    "`edit_file`, 50 MB": edit("edit_file", large),
    "`list_dir`, 10,000 files": tool("list_dir", { path: "many" }),
    "`glob`, 10,000 files": tool("glob", { pattern: "*.txt" }),
    "`grep`, a million matches": tool("grep", { pattern: "fox", path: large }),
    "`web_search`": tool("web_search", { query: "q" }),
    "`load_skill`": tool("load_skill", { name: "debug" }),
    "A 5 MB pipe": piped(medium),
    "A 50 MB pipe": piped(large),
    "A 50 MB redirect": { ...agentLoop(), stdin: () => openSync(join(cwd, large)) },
    "A 100 KB answer in 4-byte deltas": format("text", longAnswer(1e5)),
    "A 1 MB answer likewise": format("text", longAnswer(1e6)),
    "The same as json": format("json", longAnswer(1e6)),
    "The same as stream-json": format("stream-json", longAnswer(1e6)),
    "A 100 KB `write_file` likewise": writing(1e5),
    "A 1 MB `write_file` likewise": writing(1e6),
    "Resuming a 5 MB session": await savedSession(5e6),
    "Resuming a 50 MB session": await savedSession(50e6),
  };
  const contenders = Object.values(jobs).map((job) => ({ script: [done], hostOptions: { models, routes }, ...job }));
  const results = await race(contenders, Math.ceil(runs / 4));
  table(
    "Features",
    ["Job", "ms", "Peak MB"],
    Object.keys(jobs).map((title, i) => [title, results[i].ms, results[i].mb]),
  );

  const times = [[], []];
  for (let run = 0; run < runs; run++) {
    times[0].push(await untilPrompt([join(cwd, file("prompt.cjs", 'require("fs").writeSync(1, "❯")'))]));
    times[1].push(await untilPrompt([CLI, "-i"]));
  }
  const [empty, ready] = times.map(median);
  console.log(
    `\n\`-i\` shows its prompt after ${Math.round(ready)} ms, ${ratio(ready, empty)} the start of an empty Node script in the same terminal.`,
  );
}

function untilPrompt(args) {
  const env = {
    PATH: process.env.PATH,
    HOME: folder("terminal"),
    OPENROUTER_API_KEY: "made-up",
    OPENROUTER_BASE_URL: "http://127.0.0.1:1",
  };
  const started = performance.now();
  const child = pty.spawn(process.execPath, args, { cwd: folder("terminal"), env });
  let ms;
  child.onData((text) => {
    if (!text.includes("❯")) return;
    ms ??= performance.now() - started;
    child.kill();
  });
  return new Promise((resolve) => child.onExit(() => resolve(ms)));
}
