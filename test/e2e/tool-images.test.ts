import { describe, expect, test } from "vitest";
import { ROOT, TASK, world } from "../support/cli.js";
import { call, calls, refuse, say } from "../support/replies.js";

const server = {
  command: "node",
  args: [`${ROOT}/node_modules/@modelcontextprotocol/server-everything/dist/index.js`],
};
const files = { "mcp.json": JSON.stringify({ mcpServers: { s: server } }) };
const ARGS = [...TASK, "--mcp-config", "mcp.json"];
const IMAGE = "mcp__s__get-tiny-image";
const count = ({ body }) => JSON.stringify(body).split("data:image/png").length - 1;

describe.concurrent("an image from a tool", () => {
  test("follows all the results of its reply, and is there on resuming", async () => {
    const w = await world(
      [
        calls([
          [IMAGE, {}],
          ["Bash", { command: "true" }],
        ]),
        say("ok"),
      ],
      { files },
    );
    await w.run(ARGS);
    expect(
      w
        .messages()
        .slice(3)
        .map(({ role }) => role),
    ).toEqual(["tool", "tool", "user"]);
    await w.run([...TASK, "-c"]);
    expect(w.host.requests.map(count)).toEqual([0, 1, 1]);
  });

  test.for([
    [404, "No endpoints found that support image input"],
    [400, "content must be a string"],
    [500, "image input is not supported"],
  ])("gives way to a note after %i %s", async ([status, message]) => {
    const w = await world([call(IMAGE, {}), refuse(status, message), say("ok")], { files });
    expect(await w.run(ARGS)).toMatchObject({ code: 0 });
    expect(w.host.requests.map(count)).toEqual([0, 1, 0]);
    expect(w.results()[0]).toContain("You cannot see");
  });

  test("stays through an outage, and a refusal for another cause is retried only once", async () => {
    const w = await world([call(IMAGE, {}), refuse(502, "Bad gateway"), refuse(400, "No")], { files });
    expect(await w.run(ARGS)).toMatchObject({ kind: "bad_request" });
    expect(w.host.requests.map(count)).toEqual([0, 1, 1, 0]);
  });

  test("counts against the window, and goes with an old result", async () => {
    const steps = Array.from({ length: 9 }, (_, n) =>
      calls(
        [
          [IMAGE, {}],
          ["Bash", { command: `echo ${n}` }],
        ],
        { usage: { prompt_tokens: 0 } },
      ),
    );
    const w = await world([...steps, say("ok")], { files, env: { AGENT_LOOP_MAX_CONTEXT_TOKENS: "10000" } });
    expect(await w.run([...ARGS, "--max-rounds", "20"])).toMatchObject({ code: 0 });
    expect(w.results()[0]).toContain("dropped");
    expect(count(w.host.requests.at(-1))).toBeOneOf([1, 2, 3, 4, 5, 6]);
  });
});
