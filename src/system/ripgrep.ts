import { createRequire } from "node:module";
import { join } from "node:path";
import type { Command } from "./records.js";

const ALWAYS_SKIPPED = [".git", "node_modules"];
const BUILD_FOLDERS = ["dist", "build", "target", "coverage", ".next", ".venv", "venv", "__pycache__", ".pytest_cache"];

export const skippedFolders = (inRepo: boolean): string[] => [...ALWAYS_SKIPPED, ...(inRepo ? [] : BUILD_FOLDERS)];

/** ripgrep, set to include dotfiles and to honour .gitignore. */
export function ripgrep(inRepo: boolean): Command {
  // As `rgPath` of @vscode/ripgrep finds it, without starting the ES module loader for one path.
  const owner = createRequire(join(import.meta.dirname, "index.js")).resolve("@vscode/ripgrep");
  const binary = createRequire(owner).resolve(`@vscode/ripgrep-${process.platform}-${process.arch}/bin/rg`);
  const skips = skippedFolders(inRepo).map((name) => `--glob=!${name}${name === ".git" ? "" : "/"}`);
  return [binary, "--no-config", "--hidden", "--null", ...skips, ...(inRepo ? [] : ["--no-require-git"])];
}
