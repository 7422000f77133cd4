import { once } from "node:events";
import { openSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { delta, DONE, event, say } from "../../test/support/replies.js";
import { agentLoop, folder, race, ratio, ROOT, runOnce, table } from "../measure.js";

const DELUGE = `
import sys
from lm_deluge import LLMClient, models
models.register_model("m", "m", sys.argv[1], "OPENROUTER_API_KEY")
client = LLMClient("m", max_requests_per_minute=10**8, max_tokens_per_minute=10**11, max_concurrent_requests=64)
for reply in client.process_prompts_sync(["Label this: " + line.strip() for line in sys.stdin], show_progress=False):
    print('"answer":"%s"' % reply.completion)
`;
const LIBRARY = `
import { readFileSync } from "node:fs";
import { runBatch } from "${ROOT}/dist/index.js";
const lines = [];
for await (const result of runBatch(readFileSync(0, "utf8").trimEnd().split("\\n"), { model: "m", prompt: "Label this: {{item}}", jobs: 64 })) lines.push(JSON.stringify(result));
process.stdout.write(lines.join("\\n"));
`;

/** The scripted host checks and keeps every request, which would take most of the time that is measured here. */
async function startLightHost() {
  const usage = { prompt_tokens: 9, completion_tokens: 1, total_tokens: 10 };
  const whole = JSON.stringify({
    choices: [{ index: 0, message: { role: "assistant", content: "bug" }, finish_reason: "stop" }],
    usage,
  });
  const streamed = [delta({ content: "bug" }), delta({}, "stop"), { choices: [], usage }].map(event).join("") + DONE;
  const server = createServer((request, response) => {
    let body = "";
    request.setEncoding("utf8").on("data", (part) => (body += part));
    request.on("end", () => {
      const { stream } = JSON.parse(body);
      response
        .writeHead(200, { "content-type": stream ? "text/event-stream" : "application/json" })
        .end(stream ? streamed : whole);
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${server.address().port}/v1`,
    faults: [],
    close: () => server.close().closeAllConnections(),
  };
}

function job(count, contender) {
  const path = join(folder("batch"), `${count}.txt`);
  writeFileSync(path, Array.from({ length: count }, (_, i) => `The export of report ${i} fails\n`).join(""));
  const check = ({ stdout }) => stdout.match(/"answer":"[^"]*bug/g)?.length === count;
  return { stdin: () => openSync(path, "r"), check, ...contender };
}

const ours = (name, ...args) => ({ ...agentLoop(["--each", "lines", ...args], ["-p", "Label this: {{item}}"]), name });

export default async function batch({ runs, deluge }) {
  const light = (count, contender) => job(count, { ...contender, makeHost: startLightHost });
  const contenders = [
    { name: "floor", command: ({ url }) => [process.execPath, join(ROOT, "bench/batch-floor.cjs"), url] },
    ours("agent-loop", "--jobs", "64"),
    { name: "runBatch", command: () => [process.execPath, "--input-type=module", "-e", LIBRARY] },
    ...(deluge ? [{ name: "lm-deluge", command: ({ url }) => [deluge, "-c", DELUGE, url] }] : []),
  ];
  const results = await race(
    contenders.map((contender) => light(5000, contender)),
    Math.ceil(runs / 2),
  );
  table(
    "5,000 items, 64 at a time",
    ["Program", "ms", "Of the floor", "Peak MB"],
    results.map(({ name, ms, mb }) => [name, ms, ratio(ms, results[0].ms), mb]),
  );
  if (runs < 9) return;

  const large = (name) => ({
    ...light(500_000, ours(name, "--jobs", "64", ...(name === "Resumed" ? ["-c"] : []))),
    home: folder("home-large"),
  });
  const sizes = [...(await race([large("Asked")], 1)), ...(await race([large("Resumed")], 1))];
  table(
    "500,000 items",
    ["Job", "Seconds", "Peak MB"],
    sizes.map(({ name, ms, mb }) => [name, (ms / 1000).toFixed(1), mb]),
  );

  const script = ({ body }) =>
    say(
      JSON.stringify(
        Object.fromEntries([...body.messages[1].content.matchAll(/<item id="(\w+)">/g)].map(([, id]) => [id, "bug"])),
      ),
    );
  const packed = await runOnce(job(1000, { ...ours("packed", "--pack", "20"), script }));
  console.log(`\n1,000 items with --pack 20: ${packed.host.requests.length} requests, ${Math.round(packed.ms)} ms.`);
}
