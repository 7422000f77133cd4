/** A Vitest reporter for CI, where a test that is skipped for a missing program must not pass unnoticed. */
export default class FailOnSkip {
  onTestRunEnd(modules) {
    for (const module of modules) {
      // The recordings are not in the repository, so installing cannot supply them.
      if (module.moduleId.endsWith("/recordings.test.ts") && !process.env.AGENT_LOOP_TEST_RECORDINGS) continue;
      for (const test of module.children.allTests("skipped")) {
        console.error(`Skipped, which fails this run: ${module.relativeModuleId} > ${test.fullName}`);
        process.exitCode = 1;
      }
    }
  }
}
