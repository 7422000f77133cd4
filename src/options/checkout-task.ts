import { resolve } from "node:path";
import { startError } from "../core/endings.js";
import { leavesRepo } from "../system/paths.js";
import { SHELLS } from "../tools/builtin.js";
import { webSearch } from "../tools/web-search.js";
import { keyOf } from "./settings-file.js";
import { type OptionName, OPTIONS, type Options } from "./table.js";
import type { TaskFile } from "./task-file.js";
import { chooseTools, defaultRounds, isMcpName } from "./toolset.js";

/** Throws unless a checkout's task only shapes the answer or narrows the run. `without` are the options had it set none. */
export function checkCheckoutTask({ path, layer }: TaskFile, without: Options, workspace: string): void {
  const limits = { ...without, maxRounds: without.maxRounds ?? defaultRounds(without) };
  // Its choice of tools would raise the default, so the task is given the limit that the run had.
  if (without.maxRounds === undefined && defaultRounds(layer) > limits.maxRounds) layer.maxRounds ??= limits.maxRounds;
  const isAllowed = (name: OptionName): boolean => {
    const value = layer[name];
    const { fromCheckout, choice, only } = OPTIONS[name];
    if (value === undefined || only === "code") return true;
    if (name === "jsonSchema" && typeof value === "string" && !/^\s*\{/.test(value)) {
      return !leavesRepo(resolve(workspace, value), workspace);
    }
    if (name === "file") return layer.file?.join() === "-";
    if (name === "protect") return !layer.protect?.some((pattern) => pattern.startsWith("!"));
    // Patterns add up, so they narrow only a run that had none.
    if (name === "allow") return without.allow === undefined;
    if (choice === "tools") return value !== false && hasFewerTools(layer, without);
    if (fromCheckout === "lower") return Number(value) <= Number(limits[name] ?? Infinity);
    return fromCheckout === "any" || (fromCheckout === "on" && value === true);
  };
  const refused = (Object.keys(layer) as OptionName[]).find((name) => !isAllowed(name));
  if (refused === undefined) return;
  const key = layer[refused] === false ? `no-${keyOf(refused)}` : keyOf(refused);
  throw startError(
    "config",
    `${path} sets ${key}. A task that is found in the workspace may only shape the answer or narrow the run.`,
    `If you trust it, pass it by path: --task ${path}`,
  );
}

function hasFewerTools(layer: TaskFile["layer"], without: Options): boolean {
  const had = chooseTools(without);
  const hadShell = SHELLS.some((tool) => had.includes(tool));
  // A shell can do all that a reading tool can, except reach the web when it is confined.
  const isCovered = (tool: (typeof had)[number]): boolean =>
    hadShell && !tool.mutates && !(tool === webSearch && (without.sandbox || without.allow));
  const [wantedMcp, hadMcp] = [layer, without].map(({ tools = [] }) => tools.filter(isMcpName)) as [string[], string[]];
  // Naming no MCP tool offers them all.
  const fewerMcp = hadMcp.length === 0 || (wantedMcp.length > 0 && wantedMcp.every((name) => hadMcp.includes(name)));
  return fewerMcp && chooseTools(layer).every((tool) => had.includes(tool) || isCovered(tool));
}
