import type { Secrets } from "../config/secrets.js";
import { messageOf, usageError } from "../core/endings.js";
import type { Emit } from "../core/events.js";
import type { Attachment, UserMessage } from "../core/messages.js";
import { estimateTokens, formatBytes, head, tail } from "../core/text.js";
import { LOST_NOTE } from "../gates/lost-character-gate.js";
import type { SetAsideInput } from "../gates/unread-input-gate.js";
import type { FirstLook } from "./first-look.js";
import type { Temp } from "../system/temp.js";
import type { Input, TextInput } from "../system/input.js";

/** Opens what the model gets in place of text that went to a file. */
export const STAND_IN = "[Too long to show:";
const PREVIEW_CHARS = 2000;
/** Left for the reply when the input takes all the rest. */
const REPLY_TOKENS = 512;

export interface MessageSetup {
  /** Tokens that the system prompt and the tools take. */
  frame: number;
  /** Where to put text that is too long, for the model to search. */
  temp?: Temp;
  /** Or what gives the answers for its parts, each of `tokens` at most. With neither, such text is an error. */
  split?: (prompt: string, text: string, tokens: number) => Promise<string>;
  emit: Emit;
}

interface Part extends TextInput {
  tokens: number;
  /** What stands for the text if it is too long. */
  standIn?: string;
}

/** The user's prompt and inputs, masked, and the message that they make. */
export class TaskMessage {
  /** The inputs that were too long to send, and went to files. */
  readonly setAside: SetAsideInput[] = [];
  private readonly prompt?: string;
  private extras: string[] = [];
  private readonly parts: Part[];
  private readonly attachments: Attachment[];

  /** With no prompt, stdin is the prompt. */
  constructor(prompt: string | undefined, inputs: Input[], secrets: Secrets) {
    const texts = inputs.filter((input) => "text" in input);
    this.attachments = inputs.filter((input) => "data" in input);
    const words = prompt ?? texts.find(({ name }) => name === undefined)?.text ?? "";
    if (!/\S/.test(words)) throw usageError("The prompt is blank.", 'Pass the task with -p "…", or pipe it in.');
    this.prompt = prompt && secrets.mask(prompt);
    this.parts = texts.map((input) => {
      const text = secrets.mask(input.text);
      return { name: input.name, lossy: input.lossy, text, tokens: estimateTokens(text) };
    });
  }

  /** Adds what the model gets unasked. It is left out of a message that has no room for it. */
  offer({ listing, files }: FirstLook, secrets: Secrets): void {
    this.extras = [...files.map(({ name, text }) => delimit(name, text)), listing]
      .filter(Boolean)
      .map((text) => secrets.mask(text));
  }

  get title(): string {
    return this.prompt ?? this.parts.at(-1)?.text ?? "";
  }

  /** What came on stdin. */
  get piped(): string {
    return this.parts.find(({ name }) => name === undefined)?.text ?? "";
  }

  /** Of the inputs that are still sent whole. */
  get tokens(): number {
    return this.parts.reduce((sum, part) => sum + (part.standIn ? 0 : part.tokens), 0);
  }

  /** Text is never cut: what does not fit in `window` goes to a file or is split, the largest first. */
  async fit(window: number, { frame, temp, split, emit }: MessageSetup): Promise<UserMessage> {
    const free = window - frame - estimateTokens(this.prompt ?? "") - Math.min(REPLY_TOKENS, window / 10);
    const budget = temp ? Math.min(window / 2, free) : free;
    for (const part of this.parts.toSorted((a, b) => b.tokens - a.tokens)) {
      if (this.tokens <= budget || part.standIn || part.text.length <= PREVIEW_CHARS) continue;
      const [name, size] = [part.name ?? "stdin", formatBytes(Buffer.byteLength(part.text))];
      const tooLong = `${name} (${size}, about ${part.tokens} tokens) is too long for the model's window of ${Math.round(window)}`;
      if (split && this.prompt !== undefined) {
        // Well below the window, since the size is only an estimate.
        const answers = await split(this.prompt, part.text, Math.floor(free / 2));
        part.standIn = `[This input was too long to send whole, so the task was done on each of its parts. Merge their answers into one for the whole.]\n${answers}`;
        continue;
      }
      if (!temp) {
        throw usageError(
          `${tooLong}.`,
          "Send less, pass a model with a larger window, or choose what is done with --oversize.",
        );
      }
      const path = save(temp, part.text);
      emit({ type: "warning", message: `${tooLong}, so the model gets its start, its end and a file to search.` });
      this.setAside.push({ path, name: part.name });
      const shown = Math.floor(Math.min(PREVIEW_CHARS, window / 4) / 2);
      const ends = `${head(part.text, shown)}\n[…]\n${tail(part.text, shown)}`;
      part.standIn = `${STAND_IN} ${size}. All of it is in ${path}; search or read it there. Its start and its end:]\n${ends}`;
    }
    const blocks = this.parts.map(({ name, text, standIn = text }) =>
      name === undefined && this.prompt === undefined ? standIn : delimit(name, standIn),
    );
    if (this.tokens + estimateTokens(this.extras.join()) <= free / 2) blocks.push(...this.extras);
    if (this.parts.some(({ lossy }) => lossy)) blocks.push(LOST_NOTE);
    const attachments = this.attachments.length > 0 ? this.attachments : undefined;
    return {
      role: "user",
      content: (this.prompt === undefined ? blocks : [this.prompt, ...blocks]).join("\n\n"),
      attachments,
    };
  }
}

function save(temp: Temp, text: string): string {
  try {
    return temp.save("input", text);
  } catch (error) {
    throw usageError(
      `The long input could not be put in a file: ${messageOf(error)}`,
      "Set TMPDIR to a folder with room.",
    );
  }
}

/** The tag is one that the text does not hold, so that the text cannot close it. */
function delimit(name: string | undefined, text: string): string {
  const kind = name === undefined ? "stdin" : "file";
  let tag = kind;
  for (let n = 2; text.includes(`</${tag}>`); n *= 2) tag = `${kind}-${n}`;
  const attribute = name === undefined ? "" : ` name=${JSON.stringify(name)}`;
  return `<${tag}${attribute}>\n${text}${text.endsWith("\n") ? "" : "\n"}</${tag}>`;
}
