import { History } from "../agent/history.js";
import { type Outcome, runLoop } from "../agent/loop.js";
import type { Emit } from "../core/events.js";
import type { UserMessage } from "../core/messages.js";
import { randomId } from "../core/text.js";
import type { Confirm } from "../tools/boundary.js";
import { equip } from "./equip.js";
import { connectModel } from "./model.js";
import type { RunOptions } from "./options.js";
import type { Place } from "./place.js";
import { choosesTools } from "./toolset.js";
import type { Turn } from "./turn.js";
import { Workbench } from "./workbench.js";

/** How long a run that was cut short may still spend on listing what it changed. */
const LAST_LOOK_MS = 3000;

/** Owns what outlives a turn: the history, processes and temporary files. */
export class Conversation {
  private readonly id = randomId(12);
  private readonly history = new History();
  private readonly bench: Workbench;

  constructor(
    private readonly place: Place,
    options: RunOptions,
    private readonly front: { emit: Emit; confirm?: Confirm },
  ) {
    this.bench = new Workbench(place, options);
  }

  async send(task: UserMessage, turn: Turn): Promise<Outcome> {
    const { place, bench, history } = this;
    const { options, tally, signal } = turn;
    const emit: Emit = (event) => {
      if (event.type === "round") tally.rounds = event.round;
      this.front.emit(event);
    };
    const model = connectModel(place, turn, this.id, emit);
    const { changes, ...equipment } = await equip({ place, bench, emit, confirm: this.front.confirm }, turn);
    const maxRounds = options.maxRounds ?? (choosesTools(options) ? 100 : 8);
    history.add(task);
    try {
      const outcome = await runLoop({ ...equipment, model, history, maxRounds, emit }, signal);
      const mask = place.secrets.findMask(outcome.answer ?? "");
      if (mask)
        emit({ type: "warning", message: `The answer holds ${mask}, a mask, where the real text had a secret.` });
      return outcome;
    } finally {
      if (changes && !tally.filesAreCurrent) {
        tally.filesChanged = await changes.list(AbortSignal.timeout(LAST_LOOK_MS)).catch(() => tally.filesChanged);
      }
    }
  }

  async close(): Promise<void> {
    await Promise.all([this.bench.close(), this.place.http.close()]);
  }
}
