import { join, relative } from "node:path";
import { isFile, readText } from "../config/files.js";
import { usageError } from "../core/endings.js";
import type { Emit } from "../core/events.js";
import { type Skill, skillText } from "../core/skills.js";
import type { Config } from "../options/resolve.js";
import { foldersFromRepoRoot, leavesRepo } from "../system/paths.js";

/** The instructions of each folder from the repository's root down to the workspace, as a section of the system prompt. */
export function projectInstructions({ workspace, bare }: Config, emit: Emit): string[] {
  if (bare) return [];
  const folders = new Set([...foldersFromRepoRoot(workspace), workspace]);
  return [...folders].map((folder) => instructionsIn(folder, workspace, emit));
}

export const instructionsFile = (folder: string): string | undefined =>
  ["AGENTS.md", "CLAUDE.md"].map((file) => join(folder, file)).find(isFile);

/** A folder's AGENTS.md, or else its CLAUDE.md, under a heading. Empty if one of `shown` has that heading. */
export function instructionsIn(folder: string, workspace: string, emit: Emit, shown: string[] = []): string {
  const path = instructionsFile(folder);
  if (!path) return "";
  const name = relative(workspace, path);
  const heading = `Instructions from ${name}:\n`;
  if (shown.some((text) => text.startsWith(heading))) return "";
  if (leavesRepo(path, workspace)) {
    emit({ type: "warning", message: `Skipped ${name}: it links outside the repository.` });
    return "";
  }
  emit({ type: "info", message: `instructions: ${name}` });
  return heading + readText(path).trim();
}

export const skillList = (skills: Skill[]): string =>
  [
    "Skills; load one first if it fits the task:",
    ...skills.filter(({ manual }) => !manual).map(({ name, description }) => `- ${name}: ${description}`),
  ].join("\n");

export function preloadedSkills(names: string[], skills: Skill[], emit: Emit): string[] {
  return [...new Set(names)].map((name) => {
    const skill = skills.find((candidate) => candidate.name === name);
    if (!skill) throw usageError(`There is no skill named "${name}".`, "agent-loop --list-skills shows them.");
    emit({ type: "info", message: `skill: ${name}` });
    return skillText(skill);
  });
}
