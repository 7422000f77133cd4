import { bash } from "./bash.js";
import { editFile, multiEdit } from "./edit.js";
import { glob } from "./glob.js";
import { grep } from "./grep.js";
import { listDir } from "./list-dir.js";
import { loadSkill } from "./load-skill.js";
import { read, readFile } from "./read.js";
import { runCommand } from "./run-command.js";
import { webSearch } from "./web-search.js";
import { writeFile } from "./write-file.js";

export const DEFAULT_TOOLS = [read, bash];
export const BUILD_TOOLS = [
  readFile,
  writeFile,
  editFile,
  multiEdit,
  listDir,
  glob,
  grep,
  runCommand,
  webSearch,
  loadSkill,
];

export const EDITORS = [writeFile, editFile, multiEdit];
export const SHELLS = [bash, runCommand];

export const READERS = [read, readFile, grep, ...SHELLS];
