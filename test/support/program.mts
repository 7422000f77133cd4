import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { type CustomTool, runAgent, type RunResult } from "agent-loop";

const globalState = () =>
  JSON.stringify([
    process.cwd(),
    process.env,
    process.eventNames().filter((name) => typeof name === "string"),
    Object.keys(globalThis),
    Symbol.for("signal-exit emitter") in globalThis,
  ]);
const before = globalState();

const weather: CustomTool = {
  name: "weather",
  description: "The weather in a city",
  parameters: { type: "object", properties: { city: { type: "string", minLength: 2 } }, required: ["city"] },
  run: async ({ city }) => ({ city, degrees: 3 }),
};

const results: string[] = [];
const controller = new AbortController();
const second = runAgent({ prompt: "Wait.", model: "stopped", cwd: "b", signal: controller.signal });
const answered: RunResult = await runAgent({
  prompt: "How warm is Oslo?",
  model: "m",
  cwd: "a",
  tools: ["grep"],
  customTools: [weather],
  jsonSchema: { type: "object", required: ["degrees"] },
  onEvent: (event) => event.type === "tool_result" && results.push(event.content),
});
while (!existsSync("b/pid")) await sleep(20);
controller.abort();
const stopped = await second;

// @ts-expect-error The types are real: rounds are a number.
const invalid = await runAgent({ prompt: "x", model: "m", maxRounds: "many" });

const thrown = await runAgent({ prompt: "x", model: "m", onEvent: async () => JSON.parse("") });

console.log(JSON.stringify({ thrown, answered, stopped, invalid, results, untouched: globalState() === before }));
