import { cpus } from "node:os";
import { parseArgs } from "node:util";

const SUITES = ["loop", "features", "tree", "sessions", "kills", "batch", "fleet", "masking"];

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    runs: { type: "string", default: "21" },
    pi: { type: "string" },
    deluge: { type: "string" },
    crush: { type: "string" },
    corpus: { type: "string", multiple: true },
    chart: { type: "string" },
  },
});
const unknown = positionals.find((name) => !SUITES.includes(name));
if (unknown) throw new Error(`No suite "${unknown}". Choose from: ${SUITES.join(", ")}.`);

console.log(`${cpus().length} cores (${cpus()[0].model}), Node ${process.version}`);
for (const name of positionals.length > 0 ? positionals : SUITES) {
  const { default: suite } = await import(`./suites/${name}.js`);
  await suite({ ...values, runs: Number(values.runs) });
}
