import { usageError } from "../core/endings.js";
import type { Layer } from "../options/layer.js";
import { type Layers, mergeLayers } from "../options/merge.js";
import { type BaseConfig, resolveBase } from "../options/resolve.js";
import { ACTIONS, flagOf } from "../options/table.js";
import { HostClient } from "../provider/host-client.js";
import { fetchQuota } from "../provider/quota.js";
import type { RunResult } from "../run/result.js";
import type { FrontEnd } from "../run/run.js";
import { takeTurn, type Turn } from "../run/turn.js";
import { listSessions } from "../sessions/store.js";
import { formatQuota } from "../terminal/format.js";
import { plain } from "../terminal/style.js";
import { wantsJson } from "./render.js";

/** The details for JSON, and the same as rows of text. */
type Listing = { data: unknown; rows: () => string[][] };
type List = (config: BaseConfig, client: HostClient, turn: Turn) => Listing | Promise<Listing>;
type ActionName = keyof typeof ACTIONS;

const models =
  (free: boolean): List =>
  async (_, client, { signal }) => {
    const data = (await client.catalogue.fetch(signal))
      .filter((model) => model.free === free)
      .map(({ id, tools, context_length }) => ({ id, free, tools, context_length }));
    return { data, rows: () => data.map(({ id }) => [id]) };
  };

const skills: List = async (config, _, { emit }) => {
  const { findSkills } = await import("../skills/find.js");
  const data = findSkills(config, emit).map(({ name, description, folder }) => ({ name, description, folder }));
  return { data, rows: () => data.map(({ name, description }) => [name, description]) };
};

const tasks: List = async (config, _, { emit }) => {
  const data = (await import("../options/task-file.js")).listTasks(config, emit);
  return { data, rows: () => data.map(({ name, description }) => [name, description]) };
};

const sessions: List = ({ folders, workspace }) => {
  const data = listSessions(folders, workspace).map(({ id, header, updated }) => {
    const { name = null, title, workspace, model, created } = header;
    return { id, name, title, workspace, model, created, updated: new Date(updated).toISOString() };
  });
  return {
    data,
    rows: () => data.map(({ id, updated, name, workspace, title }) => [id, updated, name ?? "-", workspace, title]),
  };
};

const quota: List = async (_, client, { signal }) => {
  const data = await fetchQuota(client.connection, signal);
  return { data, rows: () => formatQuota(data).map((line) => [line]) };
};

const LISTS = {
  listFreeModels: models(true),
  listModels: models(false),
  listSkills: skills,
  listTasks: tasks,
  listSessions: sessions,
  quota,
} satisfies Partial<Record<ActionName, List>>;

/** What the options ask for in place of a run. */
export function chooseAction(options: Layer): ActionName | undefined {
  const [name, other] = (Object.keys(ACTIONS) as ActionName[]).filter((action) => (options[action] ?? false) !== false);
  const clash = options.prompt === undefined ? (options.interactive ? "interactive" : other) : "prompt";
  if (name && clash) throw usageError(`${flagOf(name)} cannot be combined with ${flagOf(clash)}.`, "Leave one out.");
  return name;
}

export function runAction(name: ActionName, layers: Layers, front: FrontEnd): Promise<RunResult> {
  return takeTurn(mergeLayers(layers).timeout, front, async (turn) => {
    const { completion } = layers.given;
    if (completion) return { answer: (await import("./completion.js")).completionScript(completion) };
    const config = await resolveBase(layers, turn.emit, name === "quota");
    if (name === "show" || name === "diff" || name === "undo") {
      return (await import("./session-actions.js")).sessionAction(name, config, turn);
    }
    const client = new HostClient(config);
    try {
      const { data, rows } = await LISTS[name as keyof typeof LISTS](config, client, turn);
      const line = (row: string[]): string => row.map((cell) => plain(cell).replace(/[\t\n]/g, " ")).join("\t");
      return wantsJson(config) ? { data } : { answer: rows().map(line).join("\n") };
    } finally {
      await client.close();
    }
  });
}
