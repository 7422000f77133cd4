// The least a Node program can do for the same job: the same requests and the same commands, with no checks.
const { readFileSync } = require("node:fs");
const http = require("node:http");

const [url, firstRequest] = process.argv.slice(2);
const body = JSON.parse(readFileSync(firstRequest, "utf8"));

const text = (stream) =>
  new Promise((resolve) => {
    let all = "";
    stream.setEncoding("utf8");
    stream.on("data", (part) => (all += part)).on("end", () => resolve(all));
  });

function runTool({ command, file_path }) {
  if (file_path) return readFileSync(file_path, "utf8");
  return text(
    require("node:child_process").spawn("bash", ["-c", command], { stdio: ["ignore", "pipe", "ignore"] }).stdout,
  );
}

async function main() {
  for (;;) {
    const response = await new Promise((resolve) =>
      http.request(`${url}/chat/completions`, { method: "POST" }, resolve).end(JSON.stringify(body)),
    );
    const events = (await text(response)).split("\n\n").filter((event) => event.startsWith("data: {"));
    const deltas = events.map((event) => JSON.parse(event.slice(6)).choices[0]?.delta ?? {});
    const calls = deltas.flatMap((delta) => delta.tool_calls ?? []);
    if (calls.length === 0) return process.stdout.write(`${deltas.map((delta) => delta.content ?? "").join("")}\n`);
    body.messages.push({ role: "assistant", content: "", tool_calls: calls });
    for (const { id, function: call } of calls) {
      body.messages.push({ role: "tool", tool_call_id: id, content: await runTool(JSON.parse(call.arguments)) });
    }
  }
}

main();
