import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { json, refuse } from "./replies.js";
import { asChatRequest, translateReplies } from "./responses.js";
import { faultIn, faultInResponses } from "./strict.js";

/** Only OpenRouter, which is known by its key, takes these. */
const withoutRouterFields = (body, { authorization }) =>
  Object.fromEntries(
    Object.entries(body).filter(
      ([name]) => !(authorization?.includes("sk-or-") && /^(session_id|plugins|cache_control)$/.test(name)),
    ),
  );

/**
 * A scripted OpenAI-compatible host on loopback, as strict as a real one.
 *
 * `script` is a list of replies whose last repeats, or a function from a request to a reply. `routes` maps other
 * paths to replies. With `window`, a request of more tokens (4 bytes each) is refused.
 *
 * One script serves both protocols. A request's `body` is in chat's form, and its `sent` is as it came.
 */
export async function startHost(script, { models = [], routes = {}, window = Infinity } = {}) {
  const host = { requests: [], others: [], faults: [], overflows: 0, connections: 0 };
  const next = (request) =>
    Array.isArray(script) ? script[Math.min(request.index, script.length - 1)] : script(request);

  const server = createServer({ keepAliveTimeout: 60_000 }, async (incoming, response) => {
    const arrived = performance.now();
    const bytes = await buffer(incoming).catch(() => undefined);
    if (!bytes) return;
    const { url, headers } = incoming;
    const body = bytes.length > 0 ? JSON.parse(bytes) : undefined;
    const request = { arrived, url, headers, body, bytes: bytes.length, tokens: Math.ceil(bytes.length / 4) };
    const path = new URL(url, "http://host").pathname.replace(/^\/v1/, "");
    request.sent = body;
    request.protocol = path in routes ? undefined : { "/chat/completions": "chat", "/responses": "responses" }[path];
    if (!request.protocol) {
      host.others.push(request);
      return ({ "/models": json({ data: models }), ...routes }[path] ?? refuse(404, "Not found"))(response, request);
    }
    if (request.protocol === "responses") {
      request.body = asChatRequest(body);
      translateReplies(response);
    }
    const fault =
      (request.protocol === "responses" && faultInResponses(withoutRouterFields(body, headers))) ||
      faultIn(request.body);
    if (fault) {
      host.faults.push(fault);
      return refuse(400, `Strict host: ${fault}`)(response);
    }
    if (request.tokens > window) {
      host.overflows++;
      const message = `This endpoint's maximum context length is ${window} tokens. However, you requested about ${request.tokens} tokens.`;
      return refuse(400, message)(response);
    }
    request.index = host.requests.push(request) - 1;
    (await next(request))(response, request);
    request.answered = performance.now();
  });
  server.on("connection", (socket) => {
    host.connections++;
    socket.setNoDelay();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  host.url = `http://127.0.0.1:${server.address().port}/v1`;
  host.close = () => server.close().closeAllConnections();
  return host;
}
