import { skillText } from "../core/skills.js";
import { ToolError } from "../core/tools.js";
import { defineTool } from "./define.js";

export const loadSkill = defineTool({
  name: "load_skill",
  description: "Load a listed skill's instructions.",
  parameters: { type: "object", properties: { name: { type: "string" } }, required: ["name"] },
  mutates: false,
  limit: "large",
  run({ name }, context) {
    const skills = context.skills.filter(({ manual }) => !manual);
    const skill = skills.find((candidate) => candidate.name.toLowerCase() === name.toLowerCase());
    if (skill) return Promise.resolve(skillText(skill));
    throw new ToolError(
      `There is no skill named "${name}". Use one of: ${skills.map((each) => each.name).join(", ")}.`,
    );
  },
});
