import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    globalSetup: "test/support/build.js",
    setupFiles: "test/support/seed.js",
    testTimeout: 120_000,
    // Most tests spend their time waiting for a child process.
    maxWorkers: 2,
    maxConcurrency: 4,
  },
});
