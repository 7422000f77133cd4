/** `text` with its Markdown code (fenced, indented or inline) blotted out. Every character keeps its place. */
export function proseOf(text: string): string {
  const blot = (code: string): string => "`".repeat(code.length);
  let fence = "";
  return text.replace(/^.+/gm, (line) => {
    const [, marks = "", label = ""] = /^\s*(`{3,}(?!.*`)|~{3,})(.*)/.exec(line.slice(0, 200)) ?? [];
    const inCode = fence !== "" || marks !== "" || /^( {4}|\t)/.test(line);
    if (fence === "") fence = marks;
    else if (marks.startsWith(fence) && label.trim() === "") fence = "";
    return inCode ? blot(line) : line.replace(/(?<!`)`+[^`]+`+/g, blot);
  });
}
