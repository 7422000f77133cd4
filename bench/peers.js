import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

function configure(home, path, settings) {
  mkdirSync(dirname(join(home, path)), { recursive: true });
  writeFileSync(join(home, path), JSON.stringify(settings));
}

/** How to point each peer at a host, and how its model calls its tools. `launcher` is the program and its first arguments. */
export const PEERS = {
  pi: (launcher) => ({
    name: "pi",
    command({ url, home, env, model = "bench/model", prompt = "Do the task." }) {
      const provider = {
        baseUrl: url,
        api: "openai-completions",
        apiKey: "$OPENROUTER_API_KEY",
        models: [{ id: model }],
      };
      configure(home, ".pi/agent/models.json", { providers: { bench: provider } });
      Object.assign(env, { PI_OFFLINE: "1", PI_TELEMETRY: "0", PI_SKIP_VERSION_CHECK: "1" });
      return [...launcher, "--provider", "bench", "--model", model, "-p", prompt];
    },
    shell: (command) => ["bash", { command }],
    read: (path) => ["read", { path }],
  }),

  crush: (launcher) => ({
    name: "crush",
    command({ url, home }) {
      const model = { provider: "bench", model: "bench/model" };
      const models = [{ id: model.model, name: model.model, context_window: 200_000, default_max_tokens: 8000 }];
      configure(home, ".config/crush/crush.json", {
        options: { disable_metrics: true, disable_provider_auto_update: true, disable_default_providers: true },
        providers: { bench: { type: "openai-compat", base_url: url, api_key: "$OPENROUTER_API_KEY", models } },
        models: { large: model, small: model },
      });
      return [...launcher, "run", "-q", "Do the task."];
    },
    shell: (command) => ["bash", { command, description: "Run it" }],
    read: (file_path) => ["view", { file_path }],
  }),
};

/** The peers named by flags such as `--pi "node /path/to/pi"`. */
export const chosenPeers = (flags) =>
  Object.keys(PEERS).flatMap((name) => (flags[name] ? [PEERS[name](flags[name].split(" "))] : []));
