import { readFileSync } from "node:fs";
import type { Outcome } from "../agent/loop.js";
import { messageOf, RunError } from "../core/endings.js";
import { callsOf } from "../core/messages.js";
import type { BaseConfig } from "../options/resolve.js";
import { Recorder } from "../run/recorder.js";
import type { Turn } from "../run/turn.js";
import { lastPatch, undo, type Undoable } from "../run/undo.js";
import { type Entry, type Header, replay } from "../sessions/entries.js";
import { Session } from "../sessions/session.js";
import { changesDir, idByName, idByPrefix, latestId, listSessions, sessionPath } from "../sessions/store.js";
import { transcript } from "../sessions/transcript.js";
import { stdout } from "../terminal/output.js";
import { SHELLS } from "../tools/builtin.js";
import { wantsJson } from "./render.js";

/** `--show`, `--diff` or `--undo`. */
export async function sessionAction(
  name: "show" | "diff" | "undo",
  config: BaseConfig,
  { emit }: Turn,
): Promise<Outcome> {
  const id = await chosenId(config, config[name], name !== "show");
  if (name === "show") {
    const { header, entries } = read(config, id);
    return { answer: transcript(header, entries), data: [header, ...entries] };
  }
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
    emit({ type: "info", message: `session: ${id}, ${session.saved?.header.title}` });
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
  config: BaseConfig,
  given: string | boolean | undefined,
  wantsChanges: boolean,
): Promise<string> {
  const { folders, workspace, session, resume } = config;
  const prefix = typeof given === "string" ? given : (resume ?? (session && (await idByName(workspace, session))));
  if (prefix !== undefined) return idByPrefix(folders, prefix);
  const here = wantsChanges
    ? listSessions(folders, workspace).filter(({ header }) => header.workspace === workspace)
    : [];
  return here.find(({ id }) => couldChangeFiles(read(config, id).entries))?.id ?? latestId(folders, workspace);
}

/** A question that was asked since is passed over. A run that failed to change anything is not, or `||` would undo an older one. */
const couldChangeFiles = (entries: Entry[]): boolean =>
  entries.some((entry) => {
    if (entry.type === "message") {
      return callsOf(entry.message).some(({ name }) => SHELLS.some((tool) => tool.name === name));
    }
    return entry.type === "changes" || (entry.type === "end" && entry.files_changed !== undefined);
  });

/** Takes no lock, so that a session can be read while it runs. */
function read(config: BaseConfig, id: string): { header: Header; entries: Entry[] } {
  const path = sessionPath(config.folders, id);
  try {
    const bytes = readFileSync(path);
    const entries: Entry[] = [];
    const { header } = replay(bytes.subarray(0, bytes.lastIndexOf("\n") + 1), (entry) => entries.push(entry));
    return { header, entries };
  } catch (error) {
    throw new RunError("corrupt_session", {
      attempt: `Could not read session ${id}.`,
      reason: messageOf(error),
      hint: `Look at ${path}.`,
    });
  }
}
