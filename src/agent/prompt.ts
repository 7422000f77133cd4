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
    hasTools &&
      "Call the tools to look at the files and do the work, with relative paths, several calls at once when you can.",
    "Your last message is all the caller gets and may be piped into a file: give just what was asked for, or what went wrong.",
  ];
  const place = `Workspace: ${workspace} (${process.platform}). Date: ${new Date().toISOString().slice(0, 10)}.`;
  return [`${basics.filter(Boolean).join(" ")}\n${place}`, ...sections].filter(Boolean).join("\n\n");
}
