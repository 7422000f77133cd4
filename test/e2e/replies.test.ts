import { describe, expect, test } from "vitest";
import { agent, TASK, world } from "../support/cli.js";
import { delta, DONE, event, raw, say } from "../support/replies.js";

const ending = (finish, native) =>
  raw(
    event(delta({ content: "first" })) +
      event({ choices: [{ delta: {}, finish_reason: finish, native_finish_reason: native }] }) +
      DONE,
  );

describe.concurrent("endings", () => {
  test.for([
    ["END_TURN", undefined, "first\n"],
    ["stop", "all_is_well", "first\n"],
    ["network_error", undefined, "second\n"],
    ["never_heard_of", undefined, "second\n"],
    ["stop", "MALFORMED_FUNCTION_CALL", "second\n"],
  ])("%s, natively %s, prints %j", async ([finish, native, stdout]) => {
    expect(await agent([ending(finish, native), say("second")])).toMatchObject({ code: 0, stdout });
  });

  test.for([["SAFETY"], ["content_filter: RECITATION"], ["stop", "refusal"]])("%s %s is refused", async (reasons) => {
    expect(await agent([ending(...reasons)])).toMatchObject({ code: 1, stdout: "", kind: "refused" });
  });
});

describe.concurrent("markup", () => {
  const written = '[TOOL_CALLS]Bash[ARGS]{"command":"touch ran"}';

  test("a written call runs, even if the host announced a real one", async () => {
    const run = await agent([say(written, { finish: "tool_calls" }), say("ok")]);
    expect([run.stdout, run.has("ran")]).toEqual(["ok\n", true]);
  });

  test("one that prose follows is never run or printed", async () => {
    const run = await agent([say(`${written}\nThat is done.`)]);
    expect(run).toMatchObject({ code: 1, stdout: "", kind: "bad_tool_call" });
    expect(run.has("ran")).toBe(false);
  });

  test("reasoning with no opening tag is not printed", async () => {
    expect((await agent([say("Let me think.\n</think>\n\nAnswer")])).stdout).toBe("Answer\n");
  });
});

describe.concurrent("a host's count of the prompt", () => {
  async function ask(usage, input = "abc\n".repeat(20_000)) {
    const w = await world([say("first", { usage }), say("second")]);
    return { ...w, ...(await w.run([...TASK, "--base-url", w.host.url], { input })) };
  }

  test("one that shows a cut drops the reply, and the next request fits", async () => {
    const run = await ask({ prompt_tokens: 4095 });
    expect(run.stdout).not.toContain("first");
    expect(run.stderr).toContain("OLLAMA_CONTEXT_LENGTH");
    expect(run.host.requests[1].tokens).toBeLessThan(4096);
  });

  test.for([
    ["is near no window", { prompt_tokens: 6000 }],
    ["leaves out cached tokens", { prompt_tokens: 4096, prompt_tokens_details: { cached_tokens: 16_000 } }],
    ["is of padded text", { prompt_tokens: 4096 }, `a${" ".repeat(60)}b\n`.repeat(1200)],
  ])("one that %s passes", async ([, usage, input]) => {
    expect(await ask(usage, input)).toMatchObject({ code: 0, stdout: "first\n" });
  });
});
