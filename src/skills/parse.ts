import { basename } from "node:path";
import { parseDocument } from "yaml";
import { foldDescription, splitFrontMatter } from "../core/front-matter.js";
import { asObject, asString } from "../core/json.js";
import type { Skill } from "../core/skills.js";
import { oneLine } from "../core/text.js";

const MAX_DESCRIPTION_CHARS = 1024;

/** Reads the text of a SKILL.md. Throws, with the fault as the message, if it is broken. */
export function parseSkill(text: string, folder: string): Omit<Skill, "folder"> {
  const { header, body } = splitFrontMatter(text);
  if (header === undefined) throw new Error("it does not start with front matter between --- lines");
  const document = parseDocument(foldDescription(header), { schema: "failsafe" });
  const [error] = document.errors;
  if (error) throw new Error(`its front matter is not valid YAML (${error.message.replace(/ at line [^]*/, "")})`);
  const fields = asObject(document.toJS());
  const name = asString(fields.name).trim() || basename(folder);
  const description = oneLine(asString(fields.description), MAX_DESCRIPTION_CHARS);
  if (name.includes("\n")) throw new Error("its name runs over more than one line");
  if (description === "") throw new Error("it has no description");
  if (body.trim() === "") throw new Error("it has no instructions");
  const manual = /^(true|yes|on|1)$/i.test(asString(fields["disable-model-invocation"]));
  return { name, description, body: body.trim(), manual };
}
