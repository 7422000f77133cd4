import { usageError } from "../core/endings.js";
import type { Emit } from "../core/events.js";
import { fetchQuota } from "../provider/quota.js";
import { flagOf, type RunOptions } from "../run/options.js";
import { findPlace, type Place } from "../run/place.js";
import type { RunResult } from "../run/result.js";
import type { FrontEnd } from "../run/run.js";
import { takeTurn } from "../run/turn.js";
import { listSessions } from "../sessions/store.js";
import { formatQuota } from "../terminal/format.js";
import { plain } from "../terminal/style.js";
import type { Flags } from "./flags.js";
import { wantsJson } from "./render.js";

/** The details for JSON, and the same as rows of text. */
type Listing = { data: unknown; rows: () => string[][] };
type List = (place: Place, signal: AbortSignal, emit: Emit) => Listing | Promise<Listing>;

const models =
  (free: boolean): List =>
  async (place, signal) => {
    const data = (await place.catalogue.fetch(signal)).filter((model) => model.free === free);
    return { data, rows: () => data.map(({ id }) => [id]) };
  };

const skills: List = async (place, _, emit) => {
  const { findSkills } = await import("../skills/find.js");
  const data = findSkills(place, emit).map(({ name, description, folder }) => ({ name, description, folder }));
  return { data, rows: () => data.map(({ name, description }) => [name, description]) };
};

const sessions: List = (place) => {
  const data = listSessions(place.env, place.workspace).map(({ id, header, updated }) => {
    const { name = null, title, workspace, model, created } = header;
    return { id, name, title, workspace, model, created, updated: new Date(updated).toISOString() };
  });
  return {
    data,
    rows: () => data.map(({ id, updated, name, workspace, title }) => [id, updated, name ?? "-", workspace, title]),
  };
};

const quota: List = async (place, signal) => {
  const data = await fetchQuota(place, signal);
  return { data, rows: () => formatQuota(data).map((line) => [line]) };
};

const LISTS = {
  listFreeModels: models(true),
  listModels: models(false),
  listSkills: skills,
  listSessions: sessions,
  quota,
};
export type ListName = keyof typeof LISTS;

/** The list that the flags ask for in place of a run. */
export function chooseList(flags: Flags): ListName | undefined {
  const [name, other] = (Object.keys(LISTS) as ListName[]).filter((list) => flags[list]);
  const clash = flags.prompt === undefined ? (flags.interactive ? "interactive" : other) : "prompt";
  if (name && clash) throw usageError(`${flagOf(name)} cannot be combined with ${flagOf(clash)}.`, "Leave one out.");
  return name;
}

export function runList(name: ListName, options: RunOptions & Flags, front: FrontEnd): Promise<RunResult> {
  return takeTurn(options, front, async ({ signal }) => {
    const place = await findPlace(options, front.emit, name === "quota");
    const { data, rows } = await LISTS[name](place, signal, front.emit);
    const line = (row: string[]): string => row.map((cell) => plain(cell).replace(/[\t\n]/g, " ")).join("\t");
    return wantsJson(options) ? { data } : { answer: rows().map(line).join("\n") };
  });
}
