import { usageError } from "../core/endings.js";
import type { Emit } from "../core/events.js";
import { flagOf, type RunOptions } from "../run/options.js";
import { findPlace, type Place } from "../run/place.js";
import type { RunResult } from "../run/result.js";
import type { FrontEnd } from "../run/run.js";
import { takeTurn } from "../run/turn.js";
import { listSessions } from "../sessions/store.js";
import { plain } from "../terminal/style.js";
import type { Flags } from "./flags.js";

type List = (place: Place, signal: AbortSignal, emit: Emit) => Promise<string[]>;

const models =
  (free: boolean): List =>
  async (place, signal) =>
    (await place.catalogue.fetch(signal)).filter((model) => model.free === free).map(({ id }) => id);

const skills: List = async (place, _, emit) => {
  const { findSkills } = await import("../skills/find.js");
  return findSkills(place, emit).map(({ name, description }) => `${name}\t${description}`);
};

const sessions: List = ({ env, workspace }) =>
  Promise.resolve(
    listSessions(env, workspace).map(({ header: { id, name, workspace, title }, updated }) =>
      [id, new Date(updated).toISOString(), name ?? "-", workspace, title]
        .map((cell) => plain(cell).replace(/\s/g, " "))
        .join("\t"),
    ),
  );

const LISTS = { listSessions: sessions, listFreeModels: models(true), listModels: models(false), listSkills: skills };
type ListName = keyof typeof LISTS;

/** The list that the flags ask for in place of a run. */
export function chooseList(flags: Flags): ListName | undefined {
  const [name, other] = (Object.keys(LISTS) as ListName[]).filter((list) => flags[list]);
  const clash = flags.prompt === undefined ? other : "prompt";
  if (name && clash) throw usageError(`${flagOf(name)} cannot be combined with ${flagOf(clash)}.`, "Leave one out.");
  return name;
}

export function runList(name: ListName, options: RunOptions, front: FrontEnd): Promise<RunResult> {
  return takeTurn(options, front, async ({ signal }) => {
    const place = await findPlace(options, front.emit, false);
    return { answer: (await LISTS[name](place, signal, front.emit)).join("\n") };
  });
}
