import { execFileSync } from "node:child_process";
import { appendFileSync, cpSync, openSync, readdirSync, rmSync, writeFileSync } from "node:fs";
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

/** Input that is too long goes to a file, which the model has to open before it may answer. */
function openingInput({ body }) {
  const path = /All of it is in (\S+);/.exec(body.messages.at(-1).content)?.[1];
  return path ? call("read", { file_path: path, limit: 10 }) : done;
}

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

/** The flags that track changes, in a repository of `count` files. Each run starts from the same files and sessions. */
async function changeJobs(count) {
  const [cwd, saved, home] = ["repository", "changed", "reviewing"].map((name) => folder(`${name}-${count}`));
  const write = (text) => writeFileSync(join(cwd, "notes"), text);
  for (let i = 1; i < count; i++) writeFileSync(join(cwd, `file-${i}.txt`), `${i}\n`);
  write("old\n");
  const commit = "git init -q && git add . && git -c user.name=b -c user.email=b@example.com commit -qm start";
  execFileSync("sh", ["-c", commit], { cwd, env: { PATH: process.env.PATH, HOME: home } });
  const changing = (...args) => ({
    ...agentLoop(["--build", "--no-verify", ...args]),
    cwd,
    script: [call("edit_file", { file_path: "notes", old_string: "old", new_string: "new" }), done],
    before: () => write("old\n"),
  });
  await runOnce({ ...changing(), home });
  cpSync(home, saved, { recursive: true });
  const reviewing = (name) => ({
    ...agentLoop([name], []),
    cwd,
    home,
    before() {
      write("new\n");
      cpSync(saved, home, { recursive: true });
    },
  });
  const jobs = {
    "`--build`, one edit": changing(),
    "`--atomic`": changing("--atomic"),
    "`--protect`": changing("--protect", "*.txt"),
    "`--show`": reviewing("--show"),
    "`--diff`": { ...reviewing("--diff"), check: ({ stdout }) => stdout.includes("+new") },
    "`--undo`": reviewing("--undo"),
  };
  return Object.fromEntries(
    Object.entries(jobs).map(([title, job]) => [`${title}, ${count.toLocaleString("en")} files`, job]),
  );
}

export default async function features({ runs }) {
  const cwd = folder("work");
  const file = (name, content) => {
    writeFileSync(join(cwd, name), content);
    return name;
  };
  for (let i = 0; i < 10_000; i++) writeFileSync(join(folder("work/many"), `file-${i}.txt`), "x\n");
  const [small, medium, large] = [file("small", prose(5000)), file("medium", prose(5e6)), file("large", prose(50e6))];
  const huge = file("huge", prose(5e6).concat("\n").repeat(40));
  const items = file("items", prose(250_000));
  const fields = Array.from({ length: 3000 }, (_, i) => [`field${i}`, { type: "string", minLength: 1 }]);
  const wide = { type: "object", properties: Object.fromEntries(fields), additionalProperties: false };
  const schema = (source, answer) => ({ ...agentLoop(["--json-schema", source]), script: [say(answer)] });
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
      { file_path: "edits/copy", ...(name === "multi_edit" ? { edits } : edits[0]) },
      { before: () => cpSync(join(cwd, source), join(folder("edit/edits"), "copy")), cwd: folder("edit") },
    );
  const piped = (name, args = [], prompt) => ({
    ...agentLoop(),
    script: openingInput,
    command: () => ["bash", "-c", `cat ${name} | "$@"`, "", ...agentLoop(args, prompt).command()],
  });
  const format = (name, script) => ({ ...agentLoop(["--output-format", name]), script });
  const writing = (bytes) => ({
    ...agentLoop(["--build", "--no-verify"]),
    cwd: folder("write"),
    before: () => rmSync(join(folder("write"), "written"), { force: true }),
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
    "`--build`": { ...agentLoop(["--build"]), cwd: folder("empty"), script: [say("NO_CHANGE: it is done already.")] },
    "`--yes-no`": { ...agentLoop(["--yes-no"]), script: [say('{"reason":"r","verdict":"yes"}')] },
    "`--json-schema`": schema('{"type":"array"}', "[]"),
    "`--json-schema`, 3,000 properties": schema(file("wide.json", JSON.stringify(wide)), '{"field7":"x"}'),
    "`--task`": agentLoop(["--task", `./${file("task.md", "---\nmax-rounds: 4\n---\nDo the task.\n")}`], []),
    "A config file": agentLoop(["--config", file("config.yaml", "max-rounds: 4\n")]),
    "`--dry-run`": agentLoop(["--dry-run"]),
    "`--provider openai`, by Responses": {
      name: "openai",
      command: ({ url, env }) => {
        env.OPENAI_API_KEY = "made-up";
        return agentLoop(["--provider", "openai", "--base-url", url]).command();
      },
      check: ({ host }) => host.requests[0].protocol === "responses",
    },
    "`--allow`, one command": { ...agentLoop(["--allow", "echo *"]), script: [sh("echo x"), done], check: succeeded },
    ...(await changeJobs(10)),
    ...(await changeJobs(10_000)),
    "`--oversize split`, 5 MB": {
      ...piped(medium, ["--oversize", "split"]),
      check: ({ host }) => host.requests.length > 2,
    },
    "`--each` with a schema, 5,000 items": {
      ...piped(items, ["--each", "lines", "--no-session", "--json-schema", '{"type":"array"}'], ["-p", "Tag {{item}}"]),
      script: [say("[]")],
      check: ({ host }) => host.requests.length === 5000,
    },
    "`--mcp-config`, the reference server": agentLoop(["--mcp-config", mcp]),
    ...(process.platform === "linux" && {
      "`--sandbox`, one command": { ...agentLoop(["--sandbox"]), script: [sh("true"), done] },
    }),
    "`Bash`": tool("Bash", { command: "true" }),
    "`Bash`, printing 300 MB": tool("Bash", { command: "cat line" }),
    "`Bash`, printing 200 MB of lines": tool("Bash", { command: `cat ${huge}` }),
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
    "A 200 MB pipe": piped(huge),
    "A 50 MB redirect": { ...agentLoop(), script: openingInput, stdin: () => openSync(join(cwd, large)) },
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
