import type { JsonObject } from "../core/json.js";
import { oneLine, someOf } from "../core/text.js";
import type { Usage } from "../core/usage.js";
import type { Quota } from "../provider/quota.js";
import type { RunResult } from "../run/result.js";
import { plain, red } from "./style.js";

/** A call on one line of at most about `width` characters. */
export function formatCall(name: string, args: JsonObject, width: number): string {
  const shown = Object.entries(args).map(
    ([key, value]) => `${key}=${oneLine(typeof value === "string" ? value : JSON.stringify(value), 100)}`,
  );
  return `${name}(${oneLine(shown.join(", "), Math.min(160, Math.max(12, width - name.length - 2)))})`;
}

/** Breaks long lines between words, and indents what follows. */
export function fold(text: string, width: number): string {
  const lines = text.split("\n").flatMap((line) => {
    const space = line.length > width ? line.lastIndexOf(" ", width) : -1;
    return space > 4 ? [line.slice(0, space), fold(`  ${line.slice(space + 1)}`, width)] : line;
  });
  return lines.join("\n");
}

export const formatReverted = ({ files, patch }: { files: string[]; patch?: string }): string =>
  `Put back: ${someOf(files) || "no file"}.${patch ? `\nThe work is kept as a patch: ${patch}` : ""}`;

export function formatUsage({ input_tokens, output_tokens, cached_tokens, cost_usd }: Usage): string {
  const parts = [`tokens: in ${input_tokens}`, `out ${output_tokens}`];
  if (cached_tokens) parts.push(`cached ${cached_tokens}`);
  if (cost_usd) parts.push(`cost ${formatDollars(cost_usd)}`);
  return parts.join(" · ");
}

const formatDollars = (usd: number): string => `$${usd.toFixed(6).replace(/0{1,4}$/, "")}`;

export function formatError({ kind, message, hint }: NonNullable<RunResult["error"]>, width: number): string {
  const [attempt, ...reason] = plain(message).split("\n");
  const details = [...reason, `→ ${plain(hint)}`, `(${kind})`].map((line) => fold(`  ${line}`, width));
  return [red(fold(`✗ ${attempt}`, width)), ...details].join("\n");
}

export function formatQuota(quota: Quota): string[] {
  const dollars = (usd: number | null): string => (usd === null ? "not reported" : formatDollars(usd));
  const { cap_usd: cap, free_requests_left: left, free_requests_limit: limit } = quota;
  return [
    `spent: ${dollars(quota.spent_usd)} (today: ${dollars(quota.spent_today_usd)})`,
    `cap: ${cap === null ? "none" : `${dollars(cap)} (left: ${dollars(quota.cap_left_usd)})`}`,
    `free requests left today: ${left ?? "not reported"}${limit === null ? "" : ` of ${limit}`}`,
  ];
}

export function formatAge(time: number): string {
  const minutes = Math.floor((Date.now() - time) / 60_000);
  if (minutes < 60) return minutes < 1 ? "now" : `${minutes}m ago`;
  return minutes < 1440 ? `${Math.floor(minutes / 60)}h ago` : `${Math.floor(minutes / 1440)}d ago`;
}
