import { proseOf } from "../core/prose.js";

const NAME = "(?:\\w+:)?(?:think|thinking|thoughts?|reasoning)";
const OPEN = `<${NAME}>|\\[THINK\\]|◁think▷|<\\|(?:START_THINKING|begin_of_thought)\\|>|<\\|channel(?:\\|>analysis<\\|message\\|>|>thought)`;
const CLOSE = `</${NAME}>|\\[/THINK\\]|◁/think▷|<\\|(?:END_THINKING|end_of_thought|end)\\|>|<channel\\|>`;
/** A tag that is the subject of a sentence opens nothing. */
const OPENING = new RegExp(`^(?:${OPEN})(?! (?:is|and|tags?|blocks?|marks|opens|starts)\\b)`, "i");
const CLOSING = new RegExp(CLOSE, "i");
/** A tag that is quoted, stands within a sentence, or is shown after a colon closes nothing. */
const MENTION = `[^.!?\\n] |["'(]|\\b(?:tag|token|marker|ends? with).{0,40}:\\n|:\\n(?=\\S{1,24}$)`;
const LONE_CLOSING = new RegExp(`(?<!${MENTION})(?:${CLOSE})(?![.,;:"')]| [a-z])`);
const ANSWER_START = /^(<\|start\|>assistant|<\|channel\|>final<\|message\|>|<\|START_RESPONSE\|>)/;
const ANSWER_END = /(?<!\s)<\|(return|end|END_RESPONSE)\|>\s*$/;
/** Enough characters to tell any tag from text. */
const LOOKAHEAD = 48;

/** Drops the blocks of reasoning that open a reply, wherever the stream splits their tags. */
export class ThinkFilter {
  private state: "opening" | "thinking" | "text" = "opening";
  private held = "";
  private dropped = false;

  /** The part of the reply that is known to be text. `last` releases what was held back in case it became a tag. */
  push(fragment: string, last = false): string {
    if (this.state === "text") return fragment;
    this.held += fragment;
    // White space waits unscanned: trimming all that is held for each blank fragment would take quadratic time.
    if (!last && this.state === "opening" && fragment.trim() === "") return "";
    for (;;) {
      if (this.state === "thinking") {
        const end = CLOSING.exec(this.held);
        this.held = this.held.slice(end ? end.index + end[0].length : -LOOKAHEAD);
        if (!end) return "";
        this.state = "opening";
      }
      const start = this.held.trimStart();
      if (!last && start.length < LOOKAHEAD && /^([<[◁]|$)/.test(start)) return "";
      const opening = OPENING.exec(start);
      const tag = opening ?? ANSWER_START.exec(start);
      if (!tag) break;
      if (opening) this.state = "thinking";
      this.held = start.slice(tag[0].length);
      this.dropped = true;
    }
    this.state = "text";
    return this.dropped ? this.held.trimStart() : this.held;
  }

  /** The answer in all the text that came through. Reasoning whose opening tag was in the prompt shows only by its end. */
  answerIn(text: string): string {
    if (this.dropped) return text.replace(ANSWER_END, "");
    const end = CLOSING.test(text) && LONE_CLOSING.exec(proseOf(text));
    if (!end || new RegExp(OPEN, "i").test(text.slice(0, end.index))) return text;
    const rest = new ThinkFilter();
    return rest.push(text.slice(end.index + end[0].length).trimStart(), true).replace(ANSWER_END, "");
  }
}
