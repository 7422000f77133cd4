import type { Gate } from "../agent/gate.js";
import { systemPrompt } from "../agent/prompt.js";
import type { SchemaGate } from "../gates/schema-gate.js";
import { cacheDir, homeDir, stateDir } from "../config/env.js";
import { findKey } from "../config/keys.js";
import type { Emit } from "../core/events.js";
import type { Tool } from "../core/tools.js";
import { Changes } from "../changes/changes.js";
import { Boundary, type Confirm } from "../tools/boundary.js";
import { EDITORS, READERS, SHELLS } from "../tools/builtin.js";
import { bindTool, type ToolContext, type ToolDefinition } from "../tools/define.js";
import { loadSkill } from "../tools/load-skill.js";
import { webSearch } from "../tools/web-search.js";
import { detectCheck } from "../checks/detect.js";
import { customTools } from "../tools/custom.js";
import { preloadedSkills, projectInstructions, skillList } from "./instructions.js";
import type { Place } from "./place.js";
import { schemaGate } from "./structured.js";
import { chooseTools } from "./toolset.js";
import type { Turn } from "./turn.js";
import { Verifier } from "../gates/check-gate.js";
import type { Workbench } from "./tool-runtime.js";

const EDITING =
  "Read code before you change it, keep changes small and in its style, and end by saying what you changed.";
const PLANNING =
  "You can only read. Study the code, then say exactly what you would change, file by file, and how to check it.";

const SANDBOXED =
  "Commands are sandboxed: no network, and only the workspace (not .git) and $TMPDIR can be written; .env looks empty. No command can reach another's processes or ports, so start and test a server within one.";

export interface Surroundings {
  place: Place;
  bench: Workbench;
  emit: Emit;
  confirm?: Confirm;
  /** An earlier turn may have left changes which no check has passed. */
  unverified?: boolean;
}

export interface Equipment {
  system: string;
  tools: Tool[];
  gates: Gate[];
  structured?: SchemaGate;
  /** Whether a tool could read a file that the prompt names. */
  canRead: boolean;
  verifier: Verifier;
}

/** Gives a turn its tools, its gates and the system prompt that describes them. */
export async function equip(around: Surroundings, turn: Turn): Promise<Equipment> {
  const { place, bench, emit } = around;
  const { options } = turn;
  const offered = chooseTools(options);
  const structured = await schemaGate(options, place.workspace, turn.signal);
  const context = await toolContext(around, offered, turn);
  const { changes, skills, hasShell } = context;

  const detects = changes && hasShell && options.verify === undefined;
  const check = detects ? detectCheck(place.workspace, emit) : options.verify || undefined;
  const verifier = new Verifier(check, around.unverified ?? false, context, turn);
  const served = bench.mcp?.tools ?? [];
  const custom = await customTools(
    options.customTools ?? [],
    [...offered, ...served].map(({ name }) => name),
  );
  const extra = [...served, ...custom].filter(({ mutates }) => !(options.plan && mutates));
  const tools = [...offered, ...extra].map((tool) => verifier.watch(bindTool(tool, context)));

  const sections = [
    options.plan ? PLANNING : changes && EDITING,
    hasShell && bench.sandbox && SANDBOXED,
    verifier.instruction,
    offered.includes(loadSkill) && skillList(skills),
    ...projectInstructions(place, emit),
    ...preloadedSkills(options.skill ?? [], skills, emit),
    options.appendSystemPrompt,
    structured?.instruction,
  ];
  const system = systemPrompt({ workspace: place.workspace, hasTools: tools.length > 0, sections });
  // The cheap gate first.
  const gates = structured ? [structured, verifier] : [verifier];
  return {
    system: place.secrets.mask(system),
    tools,
    gates,
    structured,
    canRead: READERS.some((tool) => offered.includes(tool)),
    verifier,
  };
}

async function toolContext(
  { place, bench, emit, confirm }: Surroundings,
  offered: ToolDefinition[],
  { options, signal }: Turn,
): Promise<ToolContext> {
  const { workspace, secrets, http } = place;
  const shell = await bench.prepare(signal);
  const { env, roots, processes, temp, limits, sandbox } = bench;
  const offers = (...tools: ToolDefinition[]): boolean => tools.some((tool) => offered.includes(tool));

  const needsSkills = offers(loadSkill) || options.skill?.length;
  const skills = needsSkills ? (await import("../skills/find.js")).findSkills(place, emit) : [];
  const tavilyKey = offers(webSearch) ? await findKey("TAVILY_API_KEY", place) : undefined;
  secrets.learn({ TAVILY_API_KEY: tavilyKey });
  const readable = (): string[] => [...skills.map(({ folder }) => folder), ...(temp.made ? [temp.made] : [])];
  const boundary = new Boundary({ workspace, home: homeDir(env), roots, readable, sandbox, confirm });
  const changes = offers(...EDITORS) ? new Changes(roots, [stateDir(env), cacheDir(env)], env, processes) : undefined;
  const hasShell = offers(...SHELLS);
  return {
    workspace,
    env,
    secrets,
    http,
    processes,
    temp,
    limits,
    shell,
    sandbox,
    emit,
    skills,
    tavilyKey,
    boundary,
    changes,
    hasShell,
  };
}
