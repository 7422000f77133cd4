import { expect, test } from "vitest";
import { OTHER_HOST } from "../../src/config/profiles.js";
import { Secrets } from "../../src/config/secrets.js";
import { HostClient } from "../../src/provider/host-client.js";
import { HostedModel } from "../../src/provider/hosted-model.js";
import { listen, scratch } from "../support/cli.js";
import { say } from "../support/replies.js";

test("runs that share a client go side by side, and reuse its connections and its catalogue", async () => {
  const waiting = [];
  // No request is answered until five have come.
  const script = ({ body }) =>
    new Promise((resolve) => {
      waiting.push(() => resolve(say(body.model)));
      if (waiting.length === 5) for (const answer of waiting.splice(0)) answer();
    });
  const host = await listen(script, { models: [{ id: "a", context_length: 99 }] });
  const client = new HostClient({
    host: { baseUrl: new URL(host.url), profile: OTHER_HOST },
    proxies: {},
    secrets: new Secrets(),
    folders: { cache: scratch() },
  });
  const { signal } = new AbortController();
  const request = { round: 1, system: "s", messages: [{ role: "user", content: "x" }], tools: [] };
  async function ask(name) {
    const model = new HostedModel({ models: [name], client, emit() {}, stallMs: 60_000 });
    await model.window(signal);
    return (await model.complete(request, signal)).text;
  }
  const names = [..."abcde"];
  for (let pass = 0; pass < 4; pass++) expect(await Promise.all(names.map(ask))).toEqual(names);
  await client.close();
  expect(host.others).toHaveLength(1);
  expect(host.connections).toBeLessThanOrEqual(10);
});
