import { bash } from "./shell/bash.js";
import { editFile, multiEdit } from "./files/edit.js";
import { glob } from "./search/glob.js";
import { grep } from "./search/grep.js";
import { listDir } from "./files/list-dir.js";
import { loadSkill } from "./load-skill.js";
import { read, readFile } from "./files/read.js";
import { runCommand } from "./shell/run-command.js";
import { webSearch } from "./web-search.js";
import { writeFile } from "./files/write-file.js";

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

export const FILE_READERS = [read, readFile, grep];
export const READERS = [...FILE_READERS, ...SHELLS];
