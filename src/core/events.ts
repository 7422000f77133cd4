import type { ErrorKind } from "./endings.js";
import type { FileChange } from "./file-change.js";
import type { JsonObject } from "./json.js";
import type { Message } from "./messages.js";
import type { Served, Usage } from "./usage.js";

/** What a run reports to scripts and to the library's `onEvent`. */
export type AgentEvent =
  | { type: "start"; model: string; workspace: string; tools: string[]; session_id: string | null }
  | { type: "text"; round: number; text: string }
  | { type: "tool_call"; round: number; id: string; name: string; args: JsonObject }
  | { type: "tool_result"; round: number; id: string; name: string; content: string; is_error: boolean }
  | { type: "retry"; round: number; model: string; kind: ErrorKind; reason: string; wait_ms: number }
  | { type: "compaction"; round: number; tokens_before: number; tokens_after: number; summarised: boolean }
  | { type: "verification"; command: string; passed: boolean; exit_code: number; output: string }
  | { type: "warning"; message: string };

/** What only the project's own listeners see. */
type InnerEvent =
  | { type: "round"; round: number }
  | { type: "message"; message: Message }
  | { type: "context"; messages: Message[] }
  /** Paths whose state has changed since the last such event. */
  | { type: "changes"; files: FileChange[] }
  /** All that the turn has changed, as a person reads it. */
  | { type: "changed"; files: string[]; tests: string[] }
  /** Files were put back, and what that removed is in a patch. */
  | { type: "reverted"; files: string[]; patch?: string }
  | { type: "sent_back"; kind: ErrorKind }
  | { type: "denied"; tool: string; reason: string }
  /** All that the turn has done is in this session. */
  | { type: "saved"; session_id: string }
  | { type: "usage"; usage: Usage; served?: Served }
  | { type: "waiting"; on: string }
  | { type: "info"; message: string }
  | { type: "debug"; message: string };

export type RunEvent = AgentEvent | InnerEvent;

const PUBLIC: Record<AgentEvent["type"], true> = {
  start: true,
  text: true,
  tool_call: true,
  tool_result: true,
  retry: true,
  compaction: true,
  verification: true,
  warning: true,
};

export const isPublic = (event: RunEvent): event is AgentEvent => event.type in PUBLIC;

/** Listeners run synchronously, so what they save is on disk before the run goes on. */
export type Emit = (event: RunEvent) => void;
