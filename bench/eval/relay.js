import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";

/**
 * A loopback relay to the real host. It counts every agent's requests and tokens in the same way, keeps the
 * transcript, and adds the key, which the agents therefore never hold. With `maxTokens`, every agent's replies get that same limit.
 */
export async function startRelay(baseUrl, key, maxTokens) {
  const relay = { requests: 0, tokens: 0, exchanges: [] };
  const server = createServer(async (incoming, response) => {
    const controller = new AbortController();
    response.on("close", () => controller.abort());
    let [body, reply] = ["", ""];
    try {
      body = await text(incoming);
      if (body && maxTokens)
        body = JSON.stringify({ ...JSON.parse(body), max_completion_tokens: undefined, max_tokens: maxTokens });
      const headers = { "content-type": "application/json", ...(key && { authorization: `Bearer ${key}` }) };
      const upstream = await fetch(baseUrl + incoming.url, {
        method: incoming.method,
        headers,
        body: body || undefined,
        signal: controller.signal,
      });
      response.writeHead(
        upstream.status,
        [...upstream.headers].filter(([name]) => /^(content-type|retry-after|x-ratelimit)/.test(name)).flat(),
      );
      for await (const part of upstream.body.pipeThrough(new TextDecoderStream())) {
        reply += part;
        response.write(part);
      }
      response.end();
    } catch {
      response.destroy();
    }
    if (!body) return;
    const count = (name) => Number([...reply.matchAll(new RegExp(`"${name}":\\s*(\\d+)`, "g"))].at(-1)?.[1] ?? 0);
    relay.requests++;
    relay.tokens += count("prompt_tokens") + count("completion_tokens");
    relay.exchanges.push({ request: JSON.parse(body), reply });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return Object.assign(relay, {
    url: `http://127.0.0.1:${server.address().port}`,
    close: () => server.close().closeAllConnections(),
  });
}
