import { createRequire } from "node:module";
import { join } from "node:path";
import type { Command } from "./records.js";

export const ALWAYS_SKIPPED = [".git", "node_modules"];
/** Skipped where there is no repository to say what is ignored. */
export const BUILD_FOLDERS = [
  "dist",
  "build",
  "target",
  "coverage",
  ".next",
  ".venv",
  "venv",
  "__pycache__",
  ".pytest_cache",
];

/** ripgrep, set to include dotfiles and to honour .gitignore alone. */
export function ripgrep(): Command {
  // As `rgPath` of @vscode/ripgrep finds it, without starting the ES module loader for one path.
  const owner = createRequire(join(import.meta.dirname, "index.js")).resolve("@vscode/ripgrep");
  const binary = createRequire(owner).resolve(`@vscode/ripgrep-${process.platform}-${process.arch}/bin/rg`);
  return [
    binary,
    "--no-config",
    "--hidden",
    "--no-ignore-dot",
    "--null",
    ...ALWAYS_SKIPPED.map((name) => `--glob=!${name}`),
  ];
}
