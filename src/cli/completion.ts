export const completionScript = (shell: "bash" | "zsh" | "fish"): string => `# ${shell}`;
