import type { JsonObject } from "./json.js";

/** An image or a PDF. */
export interface Attachment {
  name: string;
  /** Its media type. */
  type: string;
  /** Its bytes, in base64. */
  data: string;
}

export interface Instructing {
  /** The parts of the content that compaction keeps: a loaded skill, or a folder's instructions. */
  instructions?: string[];
}

export interface UserMessage extends Instructing {
  role: "user";
  content: string;
  attachments?: Attachment[];
  /** Written by the loop (a nudge, a failed check), not by the user. */
  note?: true;
}

export interface ToolCall {
  id: string;
  name: string;
  args: JsonObject;
  /** The call's own share of its message's reasoning. */
  reasoning?: JsonObject;
}

/** What a host wants back with a reply. Only the provider reads it. */
export interface Reasoning {
  model: string;
  /** Wire fields of the message. */
  fields: JsonObject;
}

export interface AssistantMessage {
  role: "assistant";
  content?: string;
  toolCalls?: ToolCall[];
  reasoning?: Reasoning;
}

export interface ToolMessage extends Instructing {
  role: "tool";
  toolCallId: string;
  name: string;
  content: string;
  images?: Attachment[];
}

export type Message = UserMessage | AssistantMessage | ToolMessage;

export const note = (content: string): UserMessage => ({ role: "user", content, note: true });

export const callsOf = (message: Message | undefined): ToolCall[] =>
  (message?.role === "assistant" && message.toolCalls) || [];

export const instructionsOf = (message: Message): string[] =>
  (message.role !== "assistant" && message.instructions) || [];

export const isPdf = ({ type }: Attachment): boolean => type === "application/pdf";

export const hasPdf = (messages: readonly Message[]): boolean =>
  messages.some((message) => message.role === "user" && message.attachments?.some(isPdf));
