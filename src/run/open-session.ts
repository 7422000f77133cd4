import { userFolders } from "../config/folders.js";
import { isOpenRouter } from "../config/host.js";
import { usageError } from "../core/endings.js";
import type { Emit } from "../core/events.js";
import type { Layer } from "../options/layer.js";
import { type Layers, mergeLayers, savedOptions } from "../options/merge.js";
import { type Config, resolveConfig } from "../options/resolve.js";
import type { Options } from "../options/table.js";
import { endedWell, type SavedRun, type Settings, unfinishedRuns } from "../sessions/runs.js";
import { Session } from "../sessions/session.js";
import { idByName, idByPrefix, latestId } from "../sessions/store.js";
import { realFolder } from "../system/paths.js";
import { isReadOnly } from "./tool-context.js";
import type { Turn } from "./turn.js";
import { STAND_IN } from "./user-message.js";

export const mayResume = (options: Options): boolean =>
  options.continue === true || options.resume !== undefined || options.session !== undefined;

/**
 * The session that the layers ask for, locked and loaded, and the configuration with what that session hands down.
 * A run that resumes nothing may have `resolved` its configuration already.
 */
export async function openSession(
  layers: Layers,
  { emit, signal }: Turn,
  resolved?: Config,
): Promise<{ config: Config; session?: Session }> {
  const session = await lockSession(layers, emit);
  try {
    const runs = session?.saved?.runs ?? [];
    const saved = runs.at(-1);
    const withSession = { ...layers, session: saved && { ...handedDown(saved, layers), ...owedGuards(runs, layers) } };
    const options = mergeLayers(withSession);
    if (saved?.settings.otherHost && !options.provider && !options.baseUrl) {
      throw usageError(
        "This session was held with another host, and would now go to OpenRouter.",
        "Pass --provider or --base-url.",
      );
    }
    return { session, config: resolved ?? (await resolveConfig(withSession, emit, signal)) };
  } catch (error) {
    session?.close();
    throw error;
  }
}

function handedDown(run: SavedRun, layers: Layers): Layer {
  const { task, given } = layers;
  const { verify, extraBody, otherHost } = run.settings;
  const options = mergeLayers(layers);
  // Extra fields may ask for zero data retention, so they stay unless they are given anew or are for another host.
  const keepsFields = extraBody && !options.extraBody && otherHost !== isOpenRouter(options);
  const saved = { ...savedOptions(run.settings), ...(keepsFields && { extraBody }) };
  if (!verify || endedWell(run) || (given.verify ?? task?.layer.verify) !== undefined) return saved;
  if (verify.some((command) => command.includes("[secret:"))) {
    throw usageError(
      "This session owes a check whose command held a secret, which was not saved.",
      "Give --verify again, or --no-verify.",
    );
  }
  return { ...saved, verify };
}

/** Work that stopped short goes on under the same guards, unless they are given anew. */
function owedGuards(runs: SavedRun[], { given }: Layers): Layer {
  const { protect, atomic } = unfinishedRuns(runs).at(-1)?.settings ?? {};
  return { ...(protect && !given.protect && { protect }), ...(atomic && { atomic }) };
}

async function lockSession(layers: Layers, emit: Emit): Promise<Session | undefined> {
  const options = mergeLayers(layers);
  if (options.noSession) return undefined;
  const folders = userFolders(layers.env);
  const workspace = realFolder(options.cwd, "The workspace");
  let id: string | undefined;
  if (options.session !== undefined) id = await idByName(workspace, options.session);
  if (options.resume !== undefined) id = idByPrefix(folders, options.resume);
  if (options.continue) id = latestId(folders, workspace);
  const session = await Session.open({ folders, workspace, id, name: options.session, readOnly: options.dryRun, emit });
  if (!session.saved) return session;

  const { header, messages } = session.saved;
  emit({ type: "info", message: `session: ${session.id}, ${messages.length} messages` });
  if (header.workspace !== workspace) {
    emit({ type: "warning", message: `This session began in ${header.workspace}, and goes on in ${workspace}.` });
  }
  if (messages.some(({ role, content }) => role === "user" && content.includes(STAND_IN))) {
    emit({
      type: "warning",
      message: "An earlier input was too long to keep in this session. Give it again if it is still needed.",
    });
  }
  return session;
}

export const settingsOf = (config: Config): Settings => ({
  ...savedOptions(config),
  model: config.model,
  extraBody: config.extraBody?.filter(
    (fields) => config.secrets.mask(JSON.stringify(fields)) === JSON.stringify(fields),
  ),
  verify: config.verify ? config.verify.map((command) => config.secrets.mask(command)) : undefined,
  protect: config.protect && [...new Set(config.protect)],
  atomic: config.atomic,
  readOnly: isReadOnly(config) || undefined,
  otherHost: !config.host.profile.openRouterApi,
});
