import pMap from "p-map";
import { RunError, unfinished, usageError } from "../core/endings.js";
import type { Model } from "../core/model.js";
import { BYTES_PER_TOKEN, estimateTokens } from "../core/text.js";
import type { Config } from "../options/resolve.js";
import { Limiter } from "../provider/limiter.js";
import type { Input } from "../system/input.js";
import { Conversation, type ConversationSetup } from "./conversation.js";
import { cutIntoParts } from "./cut-into-parts.js";
import type { RunResult } from "./result.js";
import type { Shared } from "./shared.js";
import { takeTurn, type Turn } from "./turn.js";

export const USUAL_JOBS = 16;
const MIN_PART_TOKENS = 100;

export interface Question {
  prompt?: string;
  inputs: Input[];
}

/** One question in a conversation of its own, within the time of an `outer` turn. */
export function ask(
  { prompt, inputs }: Question,
  config: Config,
  shared: Shared,
  outer: Turn,
  model?: Model,
): Promise<RunResult> {
  return takeTurn(undefined, outer, async (turn) => {
    const conversation = await Conversation.open(
      { config, shared, model, split: splitter(config, shared) },
      turn.signal,
    );
    turn.onEnd(() => conversation.close());
    return conversation.send(prompt, inputs, { ...turn, deadline: outer.deadline });
  });
}

/** Serves `--oversize split`. */
export const splitter =
  (config: Config, shared: Shared): NonNullable<ConversationSetup["split"]> =>
  async (prompt, text, tokens, turn) => {
    // Parts are only read. Changes and checks belong to the merged answer.
    const reading = {
      ...config,
      toolset: config.toolset.filter(({ mutates }) => !mutates),
      libraryTools: [],
      mcpServers: [],
      verify: false as const,
      atomic: false,
      protect: undefined,
    };
    const limiter = shared.limiter ?? new Limiter(config.rpm);
    const quiet: Turn = {
      ...turn,
      emit: (event) => (event.type === "usage" || event.type === "warning") && turn.emit(event),
    };
    const answerEach = async (whole: string, task: string): Promise<string> => {
      const parts = cutIntoParts(whole, tokens * BYTES_PER_TOKEN);
      turn.emit({ type: "info", message: `split into ${parts.length} parts` });
      let failure: RunError | undefined;
      const answerOne = async (part: string, index: number): Promise<string> => {
        if (failure) return "";
        const about = `This is part ${index + 1} of ${parts.length} of a long input. Answer for this part alone, even if that is only that it holds nothing of use.`;
        const { answer, data, error } = await ask(
          { prompt: `${task}\n\n${about}`, inputs: [{ text: part }] },
          reading,
          { client: shared.client, costLimit: shared.costLimit, limiter },
          quiet,
        );
        if (error) {
          failure ??= new RunError(error.kind, {
            attempt: `Could not answer for part ${index + 1} of ${parts.length}.`,
            reason: error.message,
            hint: error.hint,
          });
        }
        // The answer to a yes-or-no question is only its reason.
        return `Answer for part ${index + 1} of ${parts.length}:\n${config.yesNo ? JSON.stringify(data) : answer}`;
      };
      const answers = (await pMap(parts, answerOne, { concurrency: config.jobs ?? USUAL_JOBS })).join("\n\n");
      if (failure) throw failure;
      if (estimateTokens(answers) <= tokens * 1.8) return answers;
      if (answers.length < whole.length * 0.8) {
        return answerEach(
          answers,
          `${prompt}\n\nThe input holds answers to that task for parts of the real input. Merge them.`,
        );
      }
      throw unfinished(
        "context_overflow",
        "The answers for the parts are about as long as the input, so they cannot be merged.",
        "For a rewrite or a translation, cut the input up and use --each files.",
      );
    };
    if (tokens < MIN_PART_TOKENS) {
      throw usageError(
        "The prompt leaves no room in the window for parts of the input.",
        "Pass a model with a larger window with -m.",
      );
    }
    return answerEach(text, prompt);
  };
