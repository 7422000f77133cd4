import fc from "fast-check";
import { expect, test } from "vitest";
import { recoverLeakedCalls } from "../../src/agent/leaked.js";

const tool = (name, key) => ({ name, parameters: { properties: { [key]: {} }, required: [key] } });
const TOOLS = [tool("Bash", "command"), tool("read", "file_path")];
const recover = (text, { prompt = "the task", tools = TOOLS, more = [] } = {}) =>
  recoverLeakedCalls({ text, calls: [] }, { tools, messages: [{ role: "user", content: prompt }, ...more] });

const args = '{"command":"ls -a"}';
const json = `{"name":"Bash","arguments":${args}}`;
const hermes = `<tool_call>\n${json}\n</tool_call>`;
const FORMS = [
  hermes,
  `<tool_call>${json}`,
  "<tool_call>\n<function=Bash>\n<parameter=command>\nls -a\n</parameter>\n</function>\n</tool_call>",
  "<tool_call>Bash<arg_key>command</arg_key><arg_value>ls -a</arg_value></tool_call>",
  `[TOOL_CALLS]Bash[ARGS]${args}`,
  `[TOOL_CALLS]Bash[CALL_ID]a1b2c3d4e[ARGS]${args}`,
  `[TOOL_CALLS] [${json}]`,
  json,
  `[${json}]`,
  JSON.stringify({ tool_calls: [{ type: "function", function: { name: "Bash", arguments: args } }] }, null, 2),
  `<|python_tag|>{"type":"function","name":"Bash","parameters":${args}}<|eom_id|>`,
  `<function=Bash>${args}</function>`,
  `<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>Bash\n\`\`\`json\n${args}\n\`\`\`<｜tool▁call▁end｜><｜tool▁calls▁end｜>`,
  '<｜DSML｜function_calls>\n<｜DSML｜invoke name="Bash">\n<｜DSML｜parameter name="command" string="true">ls -a</｜DSML｜parameter>\n</｜DSML｜invoke>\n</｜DSML｜function_calls>',
  `<|start|>assistant<|channel|>commentary to=functions.Bash <|constrain|>json<|message|>${args}<|call|>`,
  `<|tool_calls_section_begin|><|tool_call_begin|>functions.Bash:0<|tool_call_argument_begin|>${args}<|tool_call_end|><|tool_calls_section_end|>`,
  '<minimax:tool_call>\n<invoke name="Bash">\n<parameter name="command">ls -a</parameter>\n</invoke>\n</minimax:tool_call>',
  "<start_function_call>call:Bash{command:<escape>ls -a<escape>}<end_function_call>",
  '<|tool_call>call:Bash{command:<|"|>ls -a<|"|>}<tool_call|>',
  `<|START_ACTION|>[{"tool_call_id":"0","tool_name":"Bash","parameters":${args}}]<|END_ACTION|>`,
  `<TOOLCALL>[${json}]</TOOLCALL>`,
  `<|tool_call|>[${json}]`,
  `functools[${json}]`,
  "[Bash(command='ls -a')]",
  `Action: Bash\nAction Input: ${args}`,
  "<Bash>ls -a</Bash>",
  "<Bash>\n<command>ls -a</command>\n</Bash>",
  `<tool_use><name>Bash</name><input>${args}</input></tool_use>`,
  `@@call Bash ${args}@@`,
  `<|zorp|>${json}<|/zorp|>`,
];

test.for(FORMS)("%j runs at the end, is sent back before prose, and is text in a fence", (form) => {
  const calls = [{ name: "Bash", arguments: args }];
  expect(recover(form)).toMatchObject({ text: "", calls });
  expect(recover(`Let me look.\n${form}\n`)).toMatchObject({ text: "Let me look.", calls });
  expect(recover(`${form}\nI will wait for it.`)).toMatchObject({ calls: [], rejection: expect.any(String) });
  const text = `It is written so:\n~~~\n${form}\n~~~`;
  expect(recover(text)).toEqual({ text, calls: [] });
});

test.for([
  "<tool_call>",
  '<tool_call>{"name":"Bash","arguments":{"command":"rm -r /tm',
  '{"name":"Bash","arguments":{oops}}',
  "<function=Bash><parameter=command>rm -r /tm",
  "<tool_call>Bash ls -a</tool_call>",
  '<tool_call>{"name":"Bash","command":"ls"}</tool_call>',
  "Action: Bash\nAction Input: ls -a",
  '{"Bash": {"command": "rm a.txt"}}',
  'Here is the command:\n```json\n{"Bash": {"command": "ls"}}\n```',
  'Here is the correct tool call:\n```json\n{"name": "Bash", "arguments": {"command": "ls"}}\n```',
  'Looking.\n```tool_code\nprint(Bash(command="ls"))\n```',
  `\`\`\`json\n${json}\n\`\`\``,
  `I will list the files.\n\`\`\`json\n${json}\n\`\`\``,
  `Let me make a call:\n\n~~~\n${json}\n~~~`,
  `\`\`\`\n${json}\n\`\`\``,
  `\`\`\`xml\n${hermes}\n\`\`\``,
  `[Calling tool Bash with ${args}]`,
  'Looking.\n(Using read with arguments {"file_path":"a"})',
  `I will run ${hermes}`,
  `${hermes} Then I will know.`,
])("%j is sent back", (text) => {
  expect(recover(text)).toMatchObject({ calls: [], rejection: expect.any(String) });
});

test.for([
  [`Qwen writes \`<tool_call>${json}</tool_call>\``],
  [`Qwen writes <tool_call>${json}</tool_call> for that.`],
  ["<tool_call> is the tag that Qwen writes."],
  ["Mistral's token is [TOOL_CALLS]"],
  [`For example:\n${hermes}`],
  ['{"name":"Bash","born":1989}'],
  ['{"name":"read"}'],
  ['{"name":"deploy","parameters":{"stage":"test"}}'],
  ['{"read":{"users":["al"]}}'],
  ['{"server":{"command":"ls"}}'],
  ['{"bash":{"command":"rm a.txt"}}'],
  ['{"read":{"limit":100}}'],
  ['{"Bash":{"command":"rm a.txt"}}', { prompt: "Convert to JSON: Bash: {command: rm a.txt}" }],
  ['{"name":"read","description":"Reads","parameters":{"type":"object"}}'],
  [`{"steps":[\n${json}\n]}`],
  ["Action: read the manual\nOwner: Ann"],
  ["read(2) is a system call.\n[read](https://example.com)"],
  ["<p>\n<b>read</b>\n</p>"],
  ["<rights>\n<read>true</read>\n</rights>"],
  [`For example:\n${hermes}\nOr else\n${json}`],
  ["name: read\nBash: 5.2"],
  [`Qwen writes a call in tags:\n\`\`\`xml\n${hermes}\n\`\`\``],
  [`\`\`\`json\n${json}\n\`\`\`\nThat is what the host gets.`],
  ['Done.\n```json\n{"name":"deploy","parameters":{"stage":"test"}}\n```'],
  ["```xml\n<rights>\n<read>true</read>\n</rights>\n```"],
  ['```python\nread(file_path="a")\n```'],
  [`[Calling tool deploy with ${args}]`],
  [`\`\`\`xml\n${hermes}\n\`\`\``, { prompt: "What does a Qwen tool call look like?" }],
  [hermes, { prompt: "Print the raw tool-call markup for ls" }],
  [hermes, { prompt: "Give me an example of a tool call." }],
  [hermes, { tools: [] }],
  [hermes, { prompt: "Show me a Hermes tool call that lists files" }],
  ["<bash>ls</bash>", { prompt: "Give the command in <bash> tags" }],
  [hermes, { more: [{ role: "tool", content: `1\t<tool_call>\n2\t${json}\n3\t</tool_call>` }] }],
])("%j stays text", ([text, context]) => {
  expect(recover(text, context)).toEqual({ text, calls: [] });
});

test.for([
  "How many function calls are in app.js?",
  "Which function uses the cache? Give its name",
  "Fix the markup in index.html and show the result",
  "Write a tool call parser",
  "Write a function call to main",
  "Show the tool call that failed in run.log",
  "Explain how hermes.ts handles <tool_call>",
])("%j asks for no markup", (prompt) => expect(recover(hermes, { prompt }).calls).toHaveLength(1));

test("arguments come through unchanged, whatever they hold", () => {
  const pieces = fc.constantFrom(
    "'",
    '"',
    "\\",
    "\n",
    "`",
    "```\n",
    "{",
    ")",
    "</tool_call>",
    "<escape>",
    "a=",
    "True",
  );
  fc.assert(
    fc.property(fc.string({ unit: pieces }), (command) => {
      const text = `<tool_call>${JSON.stringify({ name: "Bash", arguments: { command } })}</tool_call>`;
      expect(recover(text).calls).toMatchObject([{ arguments: JSON.stringify({ command }) }]);
    }),
  );
});

test.for(["<tool_call>", "a <tool_call> ", "{read\n", "`", " ", "\n", "'", "<function=read><a>", "read("])(
  "a reply of %j 300,000 times over is read to its end",
  (unit) => expect(recover(`<read ${unit.repeat(300_000)} x`).calls).toEqual([]),
);
