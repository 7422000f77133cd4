import { killAndResume, killAndUndo, killBatch, seeded } from "../../test/support/kill.js";
import { CLI, folder, table } from "../measure.js";

const KILLS = 100;
const TRIALS = {
  "The session resumes, and lacks no result": killAndResume,
  "`--undo` puts back all that finished calls changed": killAndUndo,
  "A batch asks no saved item again, and loses and doubles none": killBatch,
};

export default async function kills() {
  const rows = [];
  for (const [promise, trial] of Object.entries(TRIALS)) {
    const random = seeded(1);
    let kept = 0;
    for (let i = 0; i < KILLS; i++) {
      const fault = await trial(CLI, folder(`${trial.name}-${i}`), random);
      if (fault) throw new Error(`${trial.name}, kill ${i}: ${fault}`);
      kept++;
    }
    rows.push([promise, kept]);
  }
  table("Runs killed at seeded moments", ["After the kill", `Of ${KILLS}`], rows);
}
