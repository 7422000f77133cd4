/** Replies for the scripted host. Each is a function of the response and the request. */

export const event = (chunk) => `data: ${JSON.stringify(chunk)}\n\n`;
export const delta = (fields, finish = null) => ({ choices: [{ index: 0, delta: fields, finish_reason: finish }] });
export const DONE = "data: [DONE]\n\n";

export const raw =
  (body, { status = 200, headers = {} } = {}) =>
  (response) => {
    response.writeHead(status, { "content-type": "text/event-stream", ...headers });
    response.end(body);
  };

export const json = (body, status = 200, headers = {}) =>
  raw(JSON.stringify(body), { status, headers: { "content-type": "application/json", ...headers } });

export const refuse = (status, message, { headers, ...fields } = {}) =>
  json({ error: { code: status, message, ...fields } }, status, headers);

/** Sends `text`, then leaves the response open. */
export const hang =
  (text = "") =>
  (response) => {
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.write(text);
  };

export const stream =
  (deltas, { finish = "stop", usage = {} } = {}) =>
  (response, request) => {
    const counted = { prompt_tokens: request.tokens, completion_tokens: 5, ...usage };
    const [only, ...more] = deltas;
    if (request.sent?.stream === false && request.protocol === "chat" && more.length === 0) {
      return json({ choices: [{ index: 0, message: only, finish_reason: finish }], usage: counted })(response);
    }
    const chunks = [...deltas.map((fields) => delta(fields)), delta({}, finish), { choices: [], usage: counted }];
    raw(chunks.map(event).join("") + DONE)(response);
  };

export const say = (content, options) => stream([{ content }], options);

let count = 0;

/** `list` holds [name, arguments] pairs; arguments given as a string are sent as they are. */
export const calls = (list, { text, ...options } = {}) =>
  stream(
    [
      { content: text ?? "" },
      ...list.map(([name, args, id = `call_${++count}`], index) => {
        const encoded = typeof args === "string" ? args : JSON.stringify(args);
        return { tool_calls: [{ index, id, type: "function", function: { name, arguments: encoded } }] };
      }),
    ],
    { finish: "tool_calls", ...options },
  );

export const call = (name, args, options) => calls([[name, args]], options);
export const sh = (command, options) => call("Bash", { command }, options);
