// An MCP server with odd tools, which speaks either the "old" protocol or only the "newest". As a program it uses stdio.
import { once } from "node:events";
import { createServer } from "node:http";
import { createInterface } from "node:readline";
import { json } from "node:stream/consumers";

const id = { type: "string" };
const schemas = {
  reply: { type: "object" },
  cwd: undefined,
  crash: {},
  shot: {},
  choice: {
    anyOf: [
      { properties: { kind: { const: 1 }, id }, required: ["kind", "id"] },
      { properties: { kind: { const: 2 }, list: { type: "array" } }, required: ["kind"] },
    ],
  },
  parts: { $ref: "#/$defs/a", $defs: { a: { allOf: [{ $ref: "#" }, { properties: { id }, required: ["id"] }] } } },
  text: id,
  broken: { $ref: "#/nowhere" },
  "": {},
};
const tools = Object.entries(schemas).map(([name, inputSchema]) => ({ name, inputSchema }));
let shots = 0;

function run({ name, arguments: { text = process.cwd(), data, differ } }) {
  if (name === "crash") {
    console.error(`fatal: ${process.env.WORDS}`);
    process.exit(1);
  }
  const image = { type: "image", mimeType: "image/png", data: btoa(`picture ${differ && shots++}`) };
  return { content: [name === "shot" ? image : { type: "text", text }], structuredContent: data };
}

function answer(era, { id, method, params }) {
  const capabilities = { tools: {} };
  const result = {
    [era === "old" ? "initialize" : "server/discover"]: () =>
      era === "old"
        ? { protocolVersion: "2025-06-18", capabilities, serverInfo: { name: "s", version: "1" } }
        : { supportedVersions: ["2026-07-28"], capabilities },
    "tools/list": () => (params?.cursor ? { tools: tools.slice(2) } : { tools: tools.slice(0, 2), nextCursor: "2" }),
    "tools/call": () => run(params),
  }[method]?.();
  const extra = era === "old" ? {} : { resultType: "complete", ttlMs: 0, cacheScope: "private" };
  const reply = result ? { result: { ...result, ...extra } } : { error: { code: -32601, message: "No such method" } };
  return JSON.stringify({ jsonrpc: "2.0", id, ...reply });
}

/** Turns the first calls away with the statuses in `refusals`. */
export async function serveHttp(era, refusals) {
  const seen = { sessions: 0, calls: 0 };
  const server = createServer(async (request, response) => {
    if (request.method !== "POST") return response.writeHead(405).end();
    const message = await json(request);
    if (message.id === undefined) return response.writeHead(202).end();
    const refusal = message.method === "tools/call" && refusals[seen.calls++];
    if (refusal) return response.writeHead(refusal).end("No valid session");
    const opens = message.method === "initialize";
    if (opens && era === "old") response.setHeader("mcp-session-id", String(++seen.sessions));
    response.writeHead(opens && era !== "old" ? 400 : 200, { "content-type": "application/json" });
    return response.end(answer(era, message));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { server, seen, url: `http://127.0.0.1:${server.address().port}/mcp` };
}

if (process.argv[1] === import.meta.filename) {
  createInterface(process.stdin).on("line", (line) => {
    const message = JSON.parse(line);
    if (message.id !== undefined) console.log(answer(process.argv[2], message));
  });
}
