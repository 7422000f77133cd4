import { RunError } from "../core/endings.js";
import { asString } from "../core/json.js";
import { callsOf, type Message } from "../core/messages.js";
import { oneLine, plural } from "../core/text.js";
import { freeModels, ownModels } from "../provider/free.js";
import { fetchQuota } from "../provider/quota.js";
import type { Turn } from "../run/turn.js";
import { listSessions } from "../sessions/store.js";
import { formatAge, formatQuota, formatUsage } from "../terminal/format.js";
import { stderr } from "../terminal/output.js";
import { bold, dim, green, plain, red } from "../terminal/style.js";
import { webSearch } from "../tools/web-search.js";
import { banner } from "./banner.js";
import { type Chat, say } from "./chat.js";

interface SlashCommand {
  names: string[];
  argument?: string;
  help: string;
  run(chat: Chat, argument: string, turn: Turn): Promise<void> | void;
}

const KEYS = {
  "Ctrl+B": "plan or build mode",
  "Ctrl+C": "interrupt the turn",
  "Ctrl+D": "quit",
  Tab: "complete a command",
  "Up, Down": "earlier input",
};

export const COMMANDS: SlashCommand[] = [
  { names: ["/help"], help: "this list", run: help },
  {
    names: ["/new"],
    help: "a new conversation",
    run: (chat, _, turn) => chat.startNew(turn).then(() => say(banner(chat))),
  },
  { names: ["/session", "/sessions", "/resume"], argument: "[n]", help: "resume a saved one", run: resume },
  { names: ["/models"], argument: "[slug]", help: "change the model", run: models },
  { names: ["/diff"], help: "the last turn's changes", run: diff },
  {
    names: ["/undo"],
    help: "revert them",
    run: async (chat, _, { emit }) => (await import("../run/undo.js")).undo(chat.conversation, emit),
  },
  { names: ["/skills"], help: "list the skills", run: skills },
  {
    names: ["/cost"],
    help: "tokens and cost",
    run: ({ usage }) => say(`${plural(usage.requests, "request")} · ${formatUsage(usage)}`),
  },
  { names: ["/web-search"], argument: "<query>", help: "search the web", run: searchWeb },
  { names: ["/copy"], help: "copy the last reply", run: copy },
  { names: ["/clear"], help: "clear the screen", run: (chat) => say(`\x1b[H\x1b[2J${banner(chat)}`) },
];

export const commandError = (reason: string, hint: string): RunError =>
  new RunError("usage", { attempt: "Could not run that command.", reason, hint });

const lastReply = (messages: readonly Message[]): string | undefined =>
  messages.findLast(({ role, content }) => role === "assistant" && content)?.content;

function help(): void {
  const commands = COMMANDS.map(({ names, argument = "", help }) => [`${names[0]} ${argument}`, help]);
  for (const [name = "", text = ""] of [...commands, ...Object.entries(KEYS)]) say(`${name.padEnd(19)} ${dim(text)}`);
}

async function resume(chat: Chat, argument: string, turn: Turn): Promise<void> {
  const { folders, workspace } = chat.config;
  const saved = listSessions(folders, workspace);
  if (saved.length === 0) return say("No session is saved yet.");
  let id = saved[Number(argument) - 1]?.id;
  if (argument === "") {
    const choices = saved.map(({ id, header, updated }, index) => {
      const elsewhere = header.workspace === workspace ? "" : ` (${header.workspace})`;
      return { value: id, label: `${index + 1}. ${formatAge(updated)} · ${header.name ?? header.title}${elsewhere}` };
    });
    id = await (
      await import("./pick.js")
    ).pick(chat.keyboard, "Resume which session?", choices, undefined, turn.signal);
  } else if (id === undefined) {
    throw commandError(
      `There is no session ${argument}.`,
      `Give a number from 1 to ${saved.length}, or none to pick one.`,
    );
  }
  if (id === undefined) return;
  if (id === chat.conversation.id) return say("That session is open already.");
  await chat.resume(id, turn);
  say(banner(chat));
  (await chat.loadView()).reply.write(lastReply(chat.conversation.messages) ?? "");
}

async function models(chat: Chat, argument: string, { signal }: Turn): Promise<void> {
  let model: string | undefined = argument;
  if (model === "") {
    const { host, folders } = chat.config;
    const catalogue = await chat.client.catalogue.recent(signal);
    const slugs = host.profile.openRouterApi
      ? [...ownModels(folders), ...freeModels(catalogue, folders)]
      : catalogue.map(({ id }) => id);
    if (slugs.length === 0) throw commandError("The host lists no model to choose from.", "Name one: /models <slug>");
    const quota = host.profile.openRouterApi
      ? await fetchQuota(chat.client.connection, signal).then(formatQuota, () => ["quota: not available"])
      : [];
    for (const line of quota) say(dim(line));
    const choices = [...new Set(slugs)].map((slug) => ({ value: slug, label: slug }));
    model = await (
      await import("./pick.js")
    ).pick(chat.keyboard, "Use which model?", choices, chat.config.model, signal);
  }
  if (model === undefined) return;
  chat.conversation.config = { ...chat.config, model };
  say(banner(chat));
}

async function diff(chat: Chat, _: string, { emit }: Turn): Promise<void> {
  const patch = await (await import("../run/undo.js")).lastPatch(chat.conversation, emit);
  const colour = (line: string): string =>
    line.startsWith("+") ? green(line) : line.startsWith("-") ? red(line) : line;
  say(plain(patch.toString()).trimEnd().split("\n").map(colour).join("\n"));
}

async function skills({ conversation, config, emit }: Chat): Promise<void> {
  const { findSkills } = await import("../skills/find.js");
  const calls = conversation.messages.flatMap(callsOf);
  const loaded = [
    ...(config.skill ?? []),
    ...calls.filter(({ name }) => name === "load_skill").map(({ args }) => asString(args.name)),
  ];
  for (const { name, description } of findSkills(config, emit)) {
    const mark = loaded.some((each) => each.toLowerCase() === name.toLowerCase()) ? " (loaded)" : "";
    say(`${bold(plain(name))}${mark}\n  ${dim(oneLine(plain(description), stderr.columns - 2))}`);
  }
}

async function searchWeb(chat: Chat, query: string, turn: Turn): Promise<void> {
  if (query === "") throw commandError("There is nothing to search for.", "Type /web-search and a few keywords.");
  const { content, failed } = await chat.conversation.callTool(webSearch, { query }, turn);
  chat.activity.pause();
  say(plain(content));
  if (failed) return;
  chat.inputs.push({ name: `web search: ${query}`, text: content });
  say(dim("The results go with your next message."));
}

async function copy({ conversation }: Chat): Promise<void> {
  const reply = lastReply(conversation.messages);
  if (reply === undefined) return say("There is no reply to copy yet.");
  try {
    await (await import("tinyclip")).writeText(reply);
    say("Copied.");
  } catch {
    // Over SSH there is no clipboard program, but most terminals take this request.
    say(
      `\x1b]52;c;${Buffer.from(reply).toString("base64")}\x07No clipboard program worked, so the terminal was asked to copy it.`,
    );
  }
}
