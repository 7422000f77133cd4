/** The scripted host's side of the Responses API. */
import { raw } from "./replies.js";

export const typed = (type, fields) => `event: ${type}\ndata: ${JSON.stringify({ type, ...fields })}\n\n`;

export const message = (text, fields) => ({
  type: "message",
  role: "assistant",
  content: [{ type: "output_text", text }],
  ...fields,
});
export const thought = (id) => ({ type: "reasoning", id, summary: [], encrypted_content: `secret of ${id}` });
export const functionCall = (call_id, name, args) => ({
  type: "function_call",
  id: `fc_${call_id}`,
  call_id,
  name,
  arguments: JSON.stringify(args),
});

/** A reply that only this protocol can give. */
export const output = (items, fields = {}) =>
  raw(
    items.map((item, output_index) => typed("response.output_item.done", { output_index, item })).join("") +
      typed("response.completed", { response: { status: "completed", output: items, ...fields } }),
  );

export function asChatRequest({ instructions, input, tools, ...rest }) {
  const messages = [{ role: "system", content: instructions }];
  for (const { type, role, content, call_id: id, name, arguments: args, output } of input) {
    if (type === "function_call_output") messages.push({ role: "tool", tool_call_id: id, content: output });
    else if (role === "user") messages.push({ role, content });
    else {
      if (messages.at(-1).role !== "assistant") messages.push({ role: "assistant", content: "" });
      const reply = messages.at(-1);
      if (type === "message") reply.content += content;
      if (type === "function_call") {
        (reply.tool_calls ??= []).push({ id, type: "function", function: { name, arguments: args } });
      }
    }
  }
  return { ...rest, messages, tools: tools?.map(({ type, ...tool }) => ({ type, function: tool })) };
}

/** Whatever a script writes to `response` as a chat completion goes out as a response. The rest goes as it is. */
export function translateReplies(response) {
  const reply = new Translation();
  const translate = (data = "") => {
    const text = String(data);
    if (text.startsWith('{"') && text.includes('"choices"')) {
      reply.add(JSON.parse(text));
      return JSON.stringify(reply.whole());
    }
    return text
      .replace(/^data: (\{.*"choices".*\})\n\n/gm, (_, chunk) => reply.add(JSON.parse(chunk)))
      .replace("data: [DONE]\n\n", () => reply.end());
  };
  const [write, end] = [response.write.bind(response), response.end.bind(response)];
  response.write = (data, ...rest) => write(translate(data), ...rest);
  response.end = (data) => end(translate(data) + reply.end());
}

const INCOMPLETE = { length: "max_output_tokens", content_filter: "content_filter" };

class Translation {
  items = new Map();

  add({ choices: [choice], usage }) {
    const { content, refusal, reasoning, tool_calls: calls = [] } = choice?.delta ?? choice?.message ?? {};
    this.finish ??= choice?.finish_reason;
    this.usage ??= usage;
    const say = (part) => message("", { content: [part] });
    return [
      reasoning && this.piece("thought", "reasoning_summary_text", reasoning, () => thought("rs_1")),
      content && this.piece("text", "output_text", content, message),
      refusal && this.piece("refusal", "refusal", refusal, (refusal) => say({ type: "refusal", refusal })),
      ...calls.map(({ index, id, function: { name, arguments: args } }, place) =>
        this.piece(index ?? place, "function_call_arguments", args, (text) => ({
          ...functionCall(id, name),
          arguments: text,
        })),
      ),
    ]
      .filter(Boolean)
      .join("");
  }

  /** `make` gives the item that holds a text. */
  piece(key, kind, delta, make) {
    const isFirst = !this.items.has(key);
    const output_index = this.items.size;
    if (isFirst)
      this.items.set(key, { output_index, text: "", make: (text) => ({ id: `item_${key}`, ...make(text) }) });
    const item = this.items.get(key);
    item.text += delta;
    const added = isFirst ? typed("response.output_item.added", { output_index, item: item.make("") }) : "";
    return (
      added + typed(`response.${kind}.delta`, { output_index: item.output_index, item_id: item.make("").id, delta })
    );
  }

  whole() {
    const reason = INCOMPLETE[this.finish];
    const status = reason ? "incomplete" : this.finish === "error" ? "failed" : "completed";
    const { prompt_tokens, completion_tokens, prompt_tokens_details, cost } = this.usage ?? {};
    this.finish = undefined;
    return {
      id: "resp_1",
      object: "response",
      status,
      error: null,
      incomplete_details: reason ? { reason } : null,
      output: [...this.items.values()].map(({ make, text }) => make(text)),
      usage: {
        input_tokens: prompt_tokens,
        input_tokens_details: prompt_tokens_details,
        output_tokens: completion_tokens,
        cost,
      },
    };
  }

  /** The closing events, once, and only if the script has finished its reply. */
  end() {
    if (!this.finish) return "";
    const response = this.whole();
    const done = response.output.map((item, output_index) =>
      typed("response.output_item.done", { output_index, item }),
    );
    return done.join("") + typed(`response.${response.status}`, { response });
  }
}
