import { setting } from "../config/env.js";
import { chooseHost } from "../config/host.js";
import type { Secrets } from "../config/secrets.js";
import { usageError } from "../core/endings.js";
import type { Emit, RunEvent } from "../core/events.js";
import type { Settings } from "../sessions/entries.js";
import { Session } from "../sessions/session.js";
import { idByName, idByPrefix, latestId } from "../sessions/store.js";
import { chooseModel } from "./model.js";
import type { RunOptions } from "./options.js";
import { realFolder } from "./place.js";
import { STAND_IN } from "./user-message.js";
import { choosesTools } from "./toolset.js";

const sessionFlags = (options: RunOptions): number =>
  [options.continue || undefined, options.resume, options.session].filter((given) => given !== undefined).length;

export const mayResume = (options: RunOptions): boolean => sessionFlags(options) > 0;

/** The session that the options ask for, locked and loaded; undefined when nothing is to be saved. */
export async function openSession(options: RunOptions, emit: Emit): Promise<Session | undefined> {
  const { env, session: name, resume } = options;
  const off = options.noSession || /^(1|true)$/i.test(setting(env, "AGENT_LOOP_NO_SESSION") ?? "");
  if (sessionFlags(options) + Number(off) > 1) {
    throw usageError("Only one of -c, -r, --session and --no-session (or AGENT_LOOP_NO_SESSION) can be given.");
  }
  if (off) return undefined;
  const workspace = realFolder(options.cwd, "The workspace");
  let id: string | undefined;
  if (name !== undefined) id = await idByName(workspace, name);
  if (resume !== undefined) id = idByPrefix(env, resume);
  if (options.continue) id = latestId(env, workspace);
  const session = await Session.open({ env, workspace, id, name, emit });

  const { header, messages } = session.saved ?? {};
  if (header) emit({ type: "info", message: `session: ${session.id}, ${messages?.length} messages` });
  if (header && header.workspace !== workspace) {
    emit({ type: "warning", message: `This session began in ${header.workspace}, and goes on in ${workspace}.` });
  }
  if (messages?.some(({ role, content }) => role === "user" && content.includes(STAND_IN))) {
    emit({
      type: "warning",
      message: "An earlier input was too long to keep in this session. Give it again if it is still needed.",
    });
  }
  return session;
}

/** The options, with what the session hands down. */
export function inherit(options: RunOptions, saved: Settings | undefined): RunOptions {
  if (!saved) return options;
  if (saved.otherHost && chooseHost(options.baseUrl, options.env).openRouter) {
    throw usageError(
      "This session was held with another host, and would now go to OpenRouter.",
      "Pass --base-url or set AGENT_LOOP_BASE_URL.",
    );
  }
  const { build, plan, tools } = choosesTools(options) ? options : saved;
  const [bare, sandbox] = [options.bare || saved.bare, options.sandbox || saved.sandbox];
  return { ...options, model: options.model?.trim() || saved.model, build, plan, tools, bare, sandbox };
}

export function settingsOf(options: RunOptions): Settings {
  const { build, plan, tools, bare = false, sandbox = false } = options;
  const otherHost = !chooseHost(options.baseUrl, options.env).openRouter;
  return { model: chooseModel(options), build, plan, tools, sandbox, bare, otherHost };
}

/** A listener that saves what a resumed run will need. */
export function recorder(session: Session, secrets: Secrets): (event: RunEvent) => void {
  let masks = session.saved?.masks.length ?? 0;
  return (event) => {
    if (event.type !== "message" && event.type !== "context" && event.type !== "usage" && event.type !== "unverified") {
      return;
    }
    if (secrets.made.size > masks) session.append({ type: "masks", names: [...secrets.made] });
    masks = secrets.made.size;
    session.append(event);
  };
}
