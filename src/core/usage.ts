export interface Usage {
  requests: number;
  input_tokens: number;
  cached_tokens: number;
  output_tokens: number;
  /** Null until the host reports a cost. */
  cost_usd: number | null;
}

export const NO_USAGE: Usage = { requests: 0, input_tokens: 0, cached_tokens: 0, output_tokens: 0, cost_usd: null };

export const addUsage = (a: Usage, b: Usage): Usage => ({
  requests: a.requests + b.requests,
  input_tokens: a.input_tokens + b.input_tokens,
  cached_tokens: a.cached_tokens + b.cached_tokens,
  output_tokens: a.output_tokens + b.output_tokens,
  // Rounded, or ten replies at $0.10 would stay under a limit of $1.
  cost_usd: b.cost_usd === null ? a.cost_usd : Number(((a.cost_usd ?? 0) + b.cost_usd).toFixed(12)),
});

/** What the host says of a reply: the model that served it, and its id for looking it up later. */
export interface Served {
  model?: string;
  generation?: string;
}
