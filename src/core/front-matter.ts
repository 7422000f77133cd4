/** The YAML between the `---` lines that open a Markdown file, if they do, and the text after them. */
export function splitFrontMatter(text: string): { header?: string; body: string } {
  const [, header, body = text] = /^\s*---[ \t]*\n((?:[^]*?\n)??)---[ \t]*(?:\n|$)([^]*)/.exec(text) ?? [];
  return { header, body };
}

/** People write "description: Use when: …", which YAML would read as a nested mapping. */
export const foldDescription = (yaml: string): string =>
  yaml.replace(/^description:[ \t]+(?![\s"'|>#])(?=.*:(\s|$))/m, "description: >-\n  ");
