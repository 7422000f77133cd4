import type { Agent } from "../agent/loop.js";
import type { FinishedCall, Tool } from "../core/tools.js";
import type { SchemaGate } from "../gates/schema-gate.js";
import type { Config } from "../options/resolve.js";
import { chooseMcpTools } from "../options/toolset.js";
import { EDITORS } from "../tools/builtin.js";
import { bindTool } from "../tools/define.js";
import { withInstructions } from "./instructing-tools.js";
import type { Shared } from "./shared.js";
import { systemPrompt } from "./system-prompt.js";
import { offersAny, toolContext, type ToolContextSetup } from "./tool-context.js";
import type { Turn } from "./turn.js";
import type { TurnChangesSetup } from "./turn-changes.js";
import { turnGates } from "./turn-gates.js";
import type { TaskMessage } from "./user-message.js";

export interface TurnAgentSetup extends Pick<TurnChangesSetup, "store" | "unfinished"> {
  tools: ToolContextSetup;
  task: TaskMessage;
  systemPrompts?: Shared["systemPrompts"];
}

export type TurnAgent = Pick<Agent, "system" | "tools" | "gates" | "markers" | "countChanges" | "schema"> & {
  schemaGate?: SchemaGate;
};

/** A turn's tools, its gates, and the system prompt that describes them. */
export async function turnAgent(setup: TurnAgentSetup, turn: Turn): Promise<TurnAgent> {
  const { task, store, unfinished } = setup;
  const { config, runtime } = setup.tools;
  const changes = followsChanges(config)
    ? new (await import("./turn-changes.js")).TurnChanges({ config, runtime, store, unfinished }, turn)
    : undefined;
  await changes?.begin();
  const context = await toolContext(setup.tools, turn.emit, changes);
  runtime.mcp?.reportTo(turn.emit);
  turn.onEnd(() => runtime.mcp?.reportTo(undefined));
  const calls: FinishedCall[] = [];
  const others = [...chooseMcpTools(runtime.mcp?.tools ?? [], config), ...config.libraryTools].filter(
    ({ mutates }) => !(config.plan && mutates),
  );
  const bound = [...config.toolset, ...others].map((tool) => logged(bindTool(tool, context), calls));
  const tools = withInstructions(bound, context, Boolean(config.bare));
  const { gates, markers, schemaGate, instructions } = await turnGates({
    config,
    context,
    changes,
    calls,
    task,
    hasDeadline: turn.deadline !== undefined,
  });
  const [aboutWork, aboutAnswer = ""] = [instructions.join(" "), schemaGate?.instruction];
  const system =
    setup.systemPrompts?.get(aboutWork + aboutAnswer) ??
    systemPrompt(config, context, { hasTools: tools.length > 0, aboutWork, aboutAnswer });
  setup.systemPrompts?.set(aboutWork + aboutAnswer, system);
  const countChanges = (): number => context.changes?.versions.size ?? 0;
  return { system, tools, gates, markers, countChanges, schema: schemaGate?.schema, schemaGate };
}

/** Under `--verify`, a shell alone is enough to weaken the tests. */
const followsChanges = (config: Config): boolean =>
  offersAny(config, EDITORS) ||
  Boolean(config.atomic || config.protect?.length) ||
  (Boolean(config.verify) && config.toolset.some(({ mutates }) => mutates));

const logged = (tool: Tool, calls: FinishedCall[]): Tool => ({
  ...tool,
  async run(args, signal) {
    const result = await tool.run(args, signal);
    calls.push({ tool, args, failed: result.failed });
    return result;
  },
});
