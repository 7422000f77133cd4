import { stripVTControlCharacters } from "node:util";
import { stderr } from "./output.js";

/** Text from outside, with nothing left in it that a terminal or a CI log would obey. */
export function plain(text: string): string {
  // eslint-disable-next-line no-control-regex
  const controls = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;
  return controls.test(text) ? stripVTControlCharacters(text).replace(controls, "") : text;
}

/** Whether stderr is a terminal that can move its cursor. */
export const isLive = (): boolean => stderr.isTerminal && process.env.TERM !== "dumb";

/** `unstyled` stands in where there are no styles. */
const style =
  (open: number, close: number) =>
  (text: string, unstyled = text): string =>
    text && isLive() && !process.env.NO_COLOR ? `\x1b[${open}m${text}\x1b[${close}m` : unstyled;

export const bold = style(1, 22);
export const dim = style(2, 22);
export const italic = style(3, 23);
export const red = style(31, 39);
export const green = style(32, 39);
export const yellow = style(33, 39);
export const cyan = style(36, 39);
