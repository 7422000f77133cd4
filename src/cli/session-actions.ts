import { readFileSync } from "node:fs";
import type { Outcome } from "../agent/loop.js";
import { messageOf, RunError } from "../core/endings.js";
import type { BaseConfig } from "../options/resolve.js";
import { Recorder } from "../run/recorder.js";
import type { Turn } from "../run/turn.js";
import { lastPatch, undo, type Undoable } from "../run/undo.js";
import { type Entry, replay } from "../sessions/entries.js";
import { Session } from "../sessions/session.js";
import { changesDir, idByName, idByPrefix, latestId, sessionPath } from "../sessions/store.js";
import { transcript } from "../sessions/transcript.js";
import { stdout } from "../terminal/output.js";
import { wantsJson } from "./render.js";

/** `--show`, `--diff` or `--undo`. */
export async function sessionAction(
  name: "show" | "diff" | "undo",
  config: BaseConfig,
  { emit }: Turn,
): Promise<Outcome> {
  const id = await chosenId(config, config[name]);
  if (name === "show") return show(config, id);
  const { folders, workspace, secrets } = config;
  const session = await Session.open({ folders, workspace, id, emit });
  try {
    // Paths are shown, and a patch is written, as from where the session ran.
    const asRun = { ...config, workspace: session.saved?.header.workspace ?? workspace };
    const saved: Undoable = {
      config: asRun,
      recorder: new Recorder(session, secrets),
      storeFolder: changesDir(folders, id),
    };
    if (name === "undo") return await undo(saved, emit).then(() => ({}));
    const patch = await lastPatch(saved, emit);
    if (wantsJson(config) || stdout.isTerminal) return { answer: patch.toString() };
    // As bytes, since a file need not be UTF-8.
    stdout.write(patch);
    return {};
  } finally {
    session.close();
  }
}

async function chosenId(
  { folders, workspace, session, resume }: BaseConfig,
  given: string | boolean | undefined,
): Promise<string> {
  const prefix = typeof given === "string" ? given : (resume ?? (session && (await idByName(workspace, session))));
  return prefix === undefined ? latestId(folders, workspace) : idByPrefix(folders, prefix);
}

/** Takes no lock, so that a session can be read while it runs. */
function show(config: BaseConfig, id: string): Outcome {
  const path = sessionPath(config.folders, id);
  try {
    const bytes = readFileSync(path);
    const entries: Entry[] = [];
    const { header } = replay(bytes.subarray(0, bytes.lastIndexOf("\n") + 1), (entry) => entries.push(entry));
    return { answer: transcript(header, entries), data: [header, ...entries] };
  } catch (error) {
    throw new RunError("corrupt_session", {
      attempt: `Could not read session ${id}.`,
      reason: messageOf(error),
      hint: `Look at ${path}.`,
    });
  }
}
