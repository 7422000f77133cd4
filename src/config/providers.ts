import { type HostProfile, OTHER_HOST, type ProviderName } from "./profiles.js";

const hosted = (
  baseUrl: string | undefined,
  keyVariable: string,
  differences: Partial<HostProfile> = {},
): HostProfile => ({
  ...OTHER_HOST,
  baseUrl,
  keyVariable,
  keyIsOptional: false,
  mayCutPrompts: false,
  ...differences,
});

const local = (port: number, keyVariable: string): HostProfile => ({
  ...OTHER_HOST,
  baseUrl: `http://localhost:${port}/v1`,
  keyVariable,
});

const LIKE_OPENAI = { protocol: "responses", maxTokensField: "max_completion_tokens" } as const;

export const PROVIDERS: Record<Exclude<ProviderName, "openrouter">, HostProfile> = {
  openai: hosted("https://api.openai.com/v1", "OPENAI_API_KEY", LIKE_OPENAI),
  azure: hosted(undefined, "AZURE_OPENAI_API_KEY", { ...LIKE_OPENAI, keyHeader: "api-key" }),
  // Its list of models is not part of its OpenAI-compatible layer, and wants the native headers.
  anthropic: hosted("https://api.anthropic.com/v1", "ANTHROPIC_API_KEY", {
    keyHeader: "x-api-key",
    headers: { "anthropic-version": "2023-06-01" },
  }),
  gemini: hosted("https://generativelanguage.googleapis.com/v1beta/openai", "GEMINI_API_KEY"),
  groq: hosted("https://api.groq.com/openai/v1", "GROQ_API_KEY"),
  mistral: hosted("https://api.mistral.ai/v1", "MISTRAL_API_KEY", {
    refusedFields: ["stream_options"],
    needsReplyAfterResults: true,
  }),
  deepseek: hosted("https://api.deepseek.com", "DEEPSEEK_API_KEY"),
  xai: hosted("https://api.x.ai/v1", "XAI_API_KEY"),
  together: hosted("https://api.together.ai/v1", "TOGETHER_API_KEY"),
  cerebras: hosted("https://api.cerebras.ai/v1", "CEREBRAS_API_KEY"),
  ollama: local(11434, "OLLAMA_API_KEY"),
  llamacpp: local(8080, "LLAMA_API_KEY"),
  vllm: local(8000, "VLLM_API_KEY"),
  lmstudio: local(1234, "LM_API_TOKEN"),
};
