import { History } from "../agent/history.js";
import { type Outcome, runLoop } from "../agent/loop.js";
import { systemPrompt } from "../agent/prompt.js";
import { homeDir, numberSetting, setting } from "../config/env.js";
import { KEY_VARIABLES } from "../config/keys.js";
import { usageError } from "../core/endings.js";
import type { Emit } from "../core/events.js";
import type { UserMessage } from "../core/messages.js";
import { randomId } from "../core/text.js";
import { HostedModel } from "../provider/model.js";
import { Processes } from "../system/processes.js";
import { Shell } from "../system/shell.js";
import { Temp } from "../system/temp.js";
import { bash } from "../tools/bash.js";
import { bindTool, type ToolContext } from "../tools/define.js";
import { read } from "../tools/read.js";
import { readLimits } from "../tools/truncate.js";
import type { RunOptions } from "./options.js";
import type { Place } from "./place.js";
import type { Turn } from "./turn.js";

export function chooseModel({ model, env }: RunOptions): string {
  const slug = model?.trim() || setting(env, "AGENT_LOOP_MODEL");
  if (slug) return slug;
  throw usageError(
    "No model is chosen.",
    "Pass -m or set AGENT_LOOP_MODEL; agent-loop --list-free-models shows free ones.",
  );
}

/** Owns what outlives a turn: the history, processes and temporary files. */
export class Conversation {
  private readonly id = randomId(12);
  private readonly history = new History();
  private readonly processes = new Processes();
  private readonly context: ToolContext;

  constructor(
    private readonly place: Place,
    private readonly emit: Emit,
  ) {
    const { workspace, env, secrets } = place;
    const temp = new Temp(env);
    const limits = readLimits(env);
    const keyless = Object.fromEntries(Object.entries(env).filter(([name]) => !KEY_VARIABLES.includes(name)));
    const shell = new Shell({ workspace, env: keyless, processes: this.processes, temp, shown: limits.large.size });
    this.context = { workspace, home: homeDir(env), shell, temp, secrets, limits };
  }

  async send(task: UserMessage, { options, tally, signal, deadline }: Turn): Promise<Outcome> {
    const { place, history } = this;
    const emit: Emit = (event) => {
      if (event.type === "round") tally.rounds = event.round;
      this.emit(event);
    };
    const model = new HostedModel({
      model: chooseModel(options),
      line: place,
      meter: tally.meter,
      emit,
      sessionId: this.id,
      stallMs: (numberSetting(place.env, "AGENT_LOOP_STALL_SECONDS") ?? 300) * 1000,
      deadline,
      effort: options.reasoning,
      maxTokens: options.maxTokens,
    });
    tally.model = model;
    const tools = [read, bash].map((tool) => bindTool(tool, this.context));
    const system = place.secrets.mask(
      systemPrompt({ workspace: place.workspace, hasTools: true, sections: [options.appendSystemPrompt] }),
    );
    history.add(task);
    const outcome = await runLoop({ model, system, tools, history, maxRounds: options.maxRounds ?? 8, emit }, signal);
    const mask = place.secrets.findMask(outcome.answer ?? "");
    if (mask) emit({ type: "warning", message: `The answer holds ${mask}, a mask, where the real text had a secret.` });
    return outcome;
  }

  async close(): Promise<void> {
    await Promise.all([this.processes.stopAll(), this.place.http.close()]);
    this.context.shell.close();
    this.context.temp.remove();
  }
}
