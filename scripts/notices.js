import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

// The bundle holds this library's patterns, though none of its files.
const bundled = new Set(["node_modules/@secretlint/secretlint-rule-preset-recommend"]);

/** An esbuild plugin that notes which libraries go into the bundle. */
export const noteLibraries = {
  name: "note-libraries",
  setup(build) {
    build.onEnd(({ metafile }) => {
      for (const input of Object.keys(metafile?.inputs ?? {})) {
        const folder = /.*node_modules\/(@[^/]+\/)?[^/]+/.exec(input)?.[0];
        if (folder) bundled.add(folder);
      }
    });
  },
};

export function writeNotices() {
  writeFileSync("dist/NOTICES.txt", [...bundled].sort().map(notice).join("\n\n"));
}

function notice(folder) {
  const { name, version, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const texts = readdirSync(folder)
    .filter((file) => /^(licen[cs]e|notice)/i.test(file))
    .map((file) => readFileSync(join(folder, file), "utf8").trim());
  return [`==== ${name} ${version} (${license})`, ...texts].join("\n\n");
}
