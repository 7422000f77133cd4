import { endpoint } from "../config/host.js";
import { sleep } from "../core/abort.js";
import { messageOf } from "../core/endings.js";
import { asArray, asObject, asString, type JsonObject, parseJson } from "../core/json.js";
import { head, oneLine } from "../core/text.js";
import { ToolError } from "../core/tools.js";
import { defineTool, type ToolContext } from "./define.js";

const MAX_QUERY_CHARS = 400;
const WAIT = { ms: 30_000, error: () => new Error("no answer in 30 s") };
const RETRIES = 2;

export const webSearch = defineTool({
  name: "web_search",
  description: "Search the web. Gives titles, URLs and excerpts.",
  parameters: { type: "object", properties: { query: { type: "string" } }, required: ["query"] },
  mutates: false,
  async run({ query }, context, signal) {
    if (query.trim() === "") throw new ToolError("query is empty. Give a few keywords.");
    const results = asArray((await askTavily(head(query, MAX_QUERY_CHARS), context, signal)).results).map(asObject);
    const entries = results.map(({ title, url, content }) => [title, url, content].map(asString).join("\n"));
    const cut =
      query.length > MAX_QUERY_CHARS ? [`[truncated: searched for the first ${MAX_QUERY_CHARS} characters]`] : [];
    return [...cut, entries.join("\n\n") || "No results. Try other keywords."].join("\n");
  },
});

async function askTavily(
  query: string,
  { http, tavilyBaseUrl, tavilyKey, emit, secrets }: ToolContext,
  signal: AbortSignal,
): Promise<JsonObject> {
  const unavailable = (reason: string): ToolError => {
    emit({ type: "warning", message: secrets.mask(`web_search is unavailable: ${reason}`) });
    return new ToolError(`Web search is unavailable: ${reason} Go on without it.`);
  };
  if (!tavilyKey) throw unavailable("there is no Tavily key (TAVILY_API_KEY, or tavilyApiKey: in auth.yaml).");
  const url = endpoint(new URL(tavilyBaseUrl), "search");
  const body = JSON.stringify({ query: query.toWellFormed(), max_results: 5 });

  for (let tries = 0; ; tries++) {
    let [status, text] = [0, ""];
    try {
      const response = await http.request(url, { key: tavilyKey, body, signal, wait: WAIT });
      [status, text] = [response.statusCode, await response.text()];
    } catch (error) {
      signal.throwIfAborted();
      text = messageOf(error);
    }
    const answer = asObject(parseJson(text));
    if (status === 200 && answer.results) return answer;
    const reason = oneLine(secrets.mask(asString(asObject(answer.detail).error) || text), 300);
    if (status === 400) throw new ToolError(`Tavily refused the query: ${reason} Try a simpler one.`);
    const passing = status === 0 || status === 429 || status >= 500;
    if (!passing || tries === RETRIES) {
      throw unavailable(`Tavily failed${status ? ` with HTTP ${status}` : ""} (${reason}).`);
    }
    await sleep(500 * 2 ** tries, signal);
  }
}
