export interface PromptParts {
  workspace: string;
  hasTools: boolean;
  /** Further paragraphs; the absent ones are left out. */
  sections: (string | false | undefined)[];
}

/** Says only what a model cannot guess. Nothing in it changes within a day, so that hosts can cache it. */
export function systemPrompt({ workspace, hasTools, sections }: PromptParts): string {
  const basics = [
    "You run unattended in a script: nobody can answer questions.",
    hasTools && "Use the tools to find facts and do the work; put independent calls in one reply.",
    "Your last message is all the caller gets and may be piped into a file: give just what was asked for, and say so if you could not do it.",
  ];
  const place = `Workspace: ${workspace} (${process.platform}). Date: ${new Date().toISOString().slice(0, 10)}.`;
  return [`${basics.filter(Boolean).join(" ")}\n${place}`, ...sections].filter(Boolean).join("\n\n");
}
