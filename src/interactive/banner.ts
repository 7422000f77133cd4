import { tail } from "../core/text.js";
import { isInside } from "../system/paths.js";
import { stderr } from "../terminal/output.js";
import { bold, dim, plain } from "../terminal/style.js";
import type { Chat } from "./chat.js";

/** One line with the model, the mode and the workspace. What does not fit is cut from the front of the names. */
export function banner({ config, mode }: Chat): string {
  const { workspace } = config;
  const home = config.folders.home;
  const folder = plain(home !== "/" && isInside(home, workspace) ? `~${workspace.slice(home.length)}` : workspace);
  const fit = (text: string, room: number): string =>
    text.length > room ? `…${tail(text, Math.max(room - 1, 1))}` : text;
  const room = stderr.columns - ` · ${mode} · `.length;
  const model = fit(plain(config.model), room - Math.min(folder.length, 8));
  const hint = " · /help";
  const line = `${bold(model)} ${dim("·")} ${mode} ${dim("·")} ${fit(folder, room - model.length)}`;
  return line + (room - model.length - folder.length >= hint.length ? dim(hint) : "");
}
