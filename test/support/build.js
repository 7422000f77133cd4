import { execFileSync } from "node:child_process";
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** Builds the CLI under test, and gives the tests one folder to litter. */
export default function setup(project) {
  const build = () => void execFileSync("npx", ["tsup", "--silent"], { stdio: "inherit" });
  build();
  project.onTestsRerun(build);
  const scratch = realpathSync(mkdtempSync(join(tmpdir(), "agent-loop-test-")));
  process.env.AGENT_LOOP_TEST_SCRATCH = scratch;
  return () => rmSync(scratch, { recursive: true, force: true });
}
