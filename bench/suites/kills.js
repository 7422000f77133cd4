import { killAndResume, seeded } from "../../test/support/kill.js";
import { CLI, folder } from "../measure.js";

const KILLS = 100;

export default async function kills() {
  const random = seeded(1);
  for (let i = 0; i < KILLS; i++) {
    const fault = await killAndResume(CLI, folder(`kill-${i}`), random);
    if (fault) throw new Error(`Kill ${i}: ${fault}`);
  }
  console.log(
    `\n### Kills\n\n${KILLS} runs killed at seeded moments; every session resumed, and none lacked a result.`,
  );
}
