import { describe, expect, test } from "vitest";
import { agent } from "../support/cli.js";
import { refuse, say, sh } from "../support/replies.js";

const asked = ({ host }) => host.requests.map(({ body }) => body.model).join(" ");
const chain = ["-m", "a:free", "--fallback-model", "b:free,paid"];
const congested = refuse(429, "Provider returned error", { metadata: { raw: "temporarily rate-limited upstream" } });
const daily = refuse(429, "free-models-per-day");

describe.concurrent("--fallback-model", () => {
  test.for([
    ["congested", congested, "a:free a:free b:free b:free"],
    ["down", refuse(503, "down"), "a:free a:free b:free b:free"],
    ["withdrawn", refuse(404, "No endpoints found for a:free"), "a:free a:free b:free b:free"],
    ["without tools", refuse(404, "No endpoints found that support tool use"), "a:free a:free b:free b:free"],
    ["blind", refuse(404, "No endpoints found that support image input"), "a:free a:free b:free b:free"],
    ["at the per-minute limit", refuse(429, "free-models-per-min"), "a:free a:free a:free a:free"],
    ["at the daily limit", daily, "a:free a:free paid paid"],
  ])("a model that is %s", async ([, failure, models]) => {
    const run = await agent([sh("echo 1"), failure, sh("echo 2"), say("ok")], [...chain, "--output-format", "json"]);
    expect([asked(run), run.results(), JSON.parse(run.stdout).model]).toEqual([
      models,
      ["1\n", "2\n"],
      models.split(" ").at(-1),
    ]);
  });

  test.for([
    [refuse(401, "no"), chain, 1, "a:free"],
    [daily, ["-m", "a:free", "--fallback-model", "b:free"], 75, "a:free"],
    [refuse(503, "down"), chain, 75, "a:free b:free paid paid paid paid paid"],
  ])("ending %#", async ([failure, args, code, models]) => {
    const run = await agent([failure], args);
    expect([run.code, asked(run)]).toEqual([code, models]);
  });

  test("a fallback that is too small for the task is passed over", async () => {
    expect(asked(await agent([congested, refuse(400, "prompt is too long"), say("ok")], chain))).toBe(
      "a:free b:free paid",
    );
  });

  test("when the rest are withdrawn, a model that was only busy is waited for", async () => {
    const run = await agent([congested, refuse(404, "gone"), refuse(404, "gone"), congested, say("ok")], chain);
    expect([run.code, asked(run)]).toEqual([0, "a:free b:free paid a:free a:free"]);
  });
});

describe.concurrent("-m free", () => {
  const listed = (id, price = "0", supported_parameters = ["tools"]) => ({
    id,
    pricing: { prompt: price, completion: price },
    supported_parameters,
  });
  const models = [
    ...["a:free", "mine:free", "google/gemma-4-31b-it:free", "cohere/north-mini-code:free", "zero-priced"].map((id) =>
      listed(id),
    ),
    listed("poolside/laguna-s-2.1:free", "0", []),
    listed("paid", "1"),
  ];
  const own = (text) => ({ "../home/.config/agent-loop/models.json": text });

  test("tries the user's, the recommended, then the rest, and never a paid one", async () => {
    const run = await agent([refuse(404, "gone")], ["-m", "free"], {
      models,
      files: own('\uFEFF["paid", "mine:free"]\r\n'),
    });
    expect(asked(run)).toBe("mine:free cohere/north-mini-code:free google/gemma-4-31b-it:free a:free");
  });

  test("says so when there is none, or models.json is broken", async () => {
    expect((await agent(undefined, ["-m", "free"])).kind).toBe("unknown_model");
    expect((await agent(undefined, ["-m", "free"], { models, files: own("[a]") })).stderr).toContain(
      "models.json is not valid JSON",
    );
  });
});
