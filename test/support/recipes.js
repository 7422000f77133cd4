import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { seeded } from "./kill.js";
import { refuse, say } from "./replies.js";

const root = join(import.meta.dirname, "../..");

/** The code of each recipe, by its heading. */
export const recipes = Object.fromEntries(
  [...readFileSync(join(root, "docs/recipes.md"), "utf8").matchAll(/^## (.*)[^]*?^```\w+\n([^]*?)^```/gm)].map(
    ([, title, code]) => [title, code],
  ),
);

export const writeLauncher = (path) =>
  writeFileSync(path, `#!/bin/sh\nexec "${process.execPath}" "${root}/dist/cli.cjs" "$@"\n`, { mode: 0o755 });

/** A model that labels items, on a host that allows `limit` requests a window and fails a fifth of those. */
export function crowdedHost(limit, windowMs) {
  const random = seeded(5);
  const counts = { limited: 0, failed: 0 };
  let [reset, used] = [0, 0];
  const script = () => {
    if (Date.now() >= reset) [reset, used] = [Date.now() + windowMs, 0];
    if (++used > limit) {
      counts.limited++;
      return refuse(429, "Rate limit exceeded: free-models-per-min", {
        headers: { "x-ratelimit-reset": String(reset) },
      });
    }
    if (random() >= 0.2) return say('{"label": "bug"}');
    counts.failed++;
    return refuse(502, "Provider returned error");
  };
  return { script, counts };
}
