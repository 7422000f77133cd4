import { readdirSync } from "node:fs";
import { join } from "node:path";
import { isFile, readText } from "../config/files.js";
import type { Folders } from "../config/folders.js";
import { messageOf, RunError } from "../core/endings.js";
import type { Emit } from "../core/events.js";
import type { Skill } from "../core/skills.js";
import { foldersFromRepoRoot, leavesRepo, realPath } from "../system/paths.js";
import { parseSkill } from "./parse.js";

/** The bundle sits in dist/, beside skills/. */
const BUNDLED = join(import.meta.dirname, "..", "skills");

/** Every usable skill, sorted by name. Of two with one name, the first found wins. */
export function findSkills(
  { workspace, folders, bare }: { workspace: string; folders: Folders; bare: boolean },
  emit: Emit,
): Skill[] {
  const nearestFirst = bare ? [] : [workspace, ...foldersFromRepoRoot(workspace).reverse()];
  const project = nearestFirst.flatMap((folder) =>
    [".agent-loop", ".agents"].map((name) => join(folder, name, "skills")),
  );
  const own = [join(folders.config, "skills"), join(folders.home, ".agents", "skills"), BUNDLED];
  const skills = new Map<string, Skill>();
  for (const place of new Set([...project, ...own])) {
    for (const folder of foldersIn(place)) {
      const file = join(folder, "SKILL.md");
      if (!isFile(file)) continue;
      try {
        const foreign = !own.includes(place) && (leavesRepo(file, workspace) || leavesRepo(folder, workspace));
        if (foreign) throw new Error("it links outside the repository");
        const skill = { ...parseSkill(readText(file), folder), folder: realPath(folder) };
        if (!skills.has(skill.name)) skills.set(skill.name, skill);
      } catch (error) {
        const fault = error instanceof RunError ? error.explanation.reason : `${messageOf(error)}.`;
        emit({ type: "warning", message: `Skipped the skill ${file}: ${fault}` });
      }
    }
  }
  return [...skills.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
}

function foldersIn(place: string): string[] {
  try {
    return readdirSync(place)
      .sort()
      .map((name) => join(place, name));
  } catch {
    return [];
  }
}
