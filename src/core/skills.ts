export interface Skill {
  name: string;
  description: string;
  /** The real path of its folder. */
  folder: string;
  body: string;
  /** Only the user may load it. */
  manual: boolean;
}

export const skillText = ({ name, folder, body }: Skill): string => `Skill ${name}, from ${folder}:\n\n${body}`;
