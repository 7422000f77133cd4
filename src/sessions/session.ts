import { appendFileSync, closeSync, existsSync, ftruncateSync, mkdirSync, openSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Folders } from "../config/folders.js";
import { messageOf, RunError } from "../core/endings.js";
import type { Emit } from "../core/events.js";
import { oneLine, randomId } from "../core/text.js";
import { type Entry, type Header, replay, type SavedState, VERSION } from "./entries.js";
import { lock, type Release } from "../system/lock.js";
import type { Settings } from "./runs.js";
import { sessionPath, sessionsDir } from "./store.js";

export interface SessionSetup {
  folders: Folders;
  workspace: string;
  /** The session to continue, if it exists. Without one, a new session starts. */
  id?: string;
  /** The script's own name for it. A named session must be saved, or the run ends. */
  name?: string;
  /** Nothing is locked or written. */
  readOnly?: boolean;
  emit: Emit;
}

/** One session's file, held by its only writer. A new one reaches the disk with its first message. */
export class Session {
  readonly id: string;
  saved?: SavedState;
  private readonly path: string;
  private release?: Release;
  private fd?: number;
  private wholeBytes = 0;
  private failed = false;
  /** Lines that wait to go out with the next message. */
  private pending = "";

  private constructor(private readonly setup: SessionSetup) {
    this.id = setup.id ?? randomId(12);
    this.path = sessionPath(setup.folders, this.id);
  }

  static async open(setup: SessionSetup): Promise<Session> {
    const session = new Session(setup);
    try {
      if (!setup.readOnly) await session.claim();
      if (setup.id !== undefined && existsSync(session.path)) session.load();
    } catch (error) {
      session.close();
      throw error;
    }
    return session;
  }

  /** False once a write has failed. */
  get isSaving(): boolean {
    return !this.failed && !this.setup.readOnly;
  }

  /** Starts a run. `prompt` gives a new session its title. */
  begin(settings: Settings, prompt: string): void {
    const { workspace, name } = this.setup;
    const created = new Date().toISOString();
    const header: Header = {
      type: "session",
      version: VERSION,
      id: this.id,
      name,
      created,
      workspace,
      model: oneLine(settings.model, 200),
      title: oneLine(prompt, 80),
    };
    this.pending =
      (this.saved || this.fd !== undefined ? "" : `${JSON.stringify(header)}\n`) + lines([{ type: "run", settings }]);
  }

  append(...entries: Entry[]): void {
    if (!this.isSaving) return;
    try {
      appendFileSync((this.fd ??= this.openFile()), this.pending + lines(entries));
      this.pending = "";
    } catch (error) {
      this.giveUp(error);
    }
  }

  close(): void {
    if (this.fd !== undefined) closeSync(this.fd);
    this.release?.();
  }

  private async claim(): Promise<void> {
    try {
      this.release = await lock(join(this.setup.folders.state, "locks"), this.id, this.setup.id !== undefined);
    } catch (error) {
      return this.giveUp(error);
    }
    if (!this.release) {
      throw this.unopened("session_busy", "Another run is using it.", "Try again when that run has ended.");
    }
  }

  private load(): void {
    try {
      const bytes = readFileSync(this.path);
      // A kill can tear only the last line, which then has no line end.
      this.wholeBytes = bytes.lastIndexOf(10) + 1;
      if (this.wholeBytes > 0) this.saved = replay(bytes.subarray(0, this.wholeBytes));
    } catch (error) {
      throw this.unopened(
        "corrupt_session",
        messageOf(error),
        `${this.path} is left as it is. Repair or move it, or start a new session.`,
      );
    }
  }

  private openFile(): number {
    mkdirSync(sessionsDir(this.setup.folders), { recursive: true, mode: 0o700 });
    const fd = openSync(this.path, this.setup.id === undefined ? "ax" : "a", 0o600);
    if (this.setup.id !== undefined) ftruncateSync(fd, this.wholeBytes);
    return fd;
  }

  /** After a failed write, a later one could leave a hole in the middle of the file. */
  private giveUp(cause: unknown): void {
    this.failed = true;
    const [reason, hint] = [messageOf(cause), "Set XDG_STATE_HOME to a local folder with room that you can write to."];
    if (this.setup.name !== undefined) {
      throw new RunError("config", { attempt: "Could not save the session.", reason, hint });
    }
    this.setup.emit({ type: "warning", message: `The session is not being saved (${reason}). ${hint}` });
  }

  private unopened(kind: "session_busy" | "corrupt_session", reason: string, hint: string): RunError {
    return new RunError(kind, { attempt: `Could not open session ${this.setup.name ?? this.id}.`, reason, hint });
  }
}

function lines(entries: Entry[]): string {
  const at = new Date().toISOString();
  return entries.map((entry) => `${JSON.stringify(Object.assign({ type: entry.type, at }, entry))}\n`).join("");
}
