import { statSync } from "node:fs";
import { ToolError } from "../../core/tools.js";
import { writeAtomically } from "../../system/write-atomically.js";
import type { ToolContext } from "../define.js";
import { explainFileError, requireFile } from "./open.js";

/** Writes a tool's file whole, or leaves it as it was. `shown` is the path as the model wrote it. */
export async function saveFile(
  path: string,
  shown: string,
  content: string | Buffer,
  { changes }: ToolContext,
): Promise<void> {
  await changes?.willWrite(path);
  try {
    const old = statSync(path, { throwIfNoEntry: false });
    if (old) requireFile(old, shown);
    writeAtomically(path, content);
  } catch (error) {
    throw new ToolError(`Nothing was written. ${explainFileError(error, shown).message}`);
  }
}
