import { readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { pathToFileURL } from "node:url";
import { build } from "esbuild";
import { seeded } from "../../test/support/kill.js";
import { folder, ROOT, table } from "../measure.js";

const SAMPLES = 20;
const TEXT_FILE = /\.([cm]?[jt]s|json|md|ya?ml|toml|lock|sum|py|go|rs|txt|rst|cfg|ini|sh)$/;

const random = seeded(1);
const of = (alphabet) => (length) =>
  Array.from({ length }, () => alphabet[Math.floor(random() * alphabet.length)]).join("");
const [LOWER, UPPER, DIGITS] = ["abcdefghijklmnopqrstuvwxyz", "ABCDEFGHIJKLMNOPQRSTUVWXYZ", "0123456789"];
const ALNUM = LOWER + UPPER + DIGITS;
const [alnum, hex, digits] = [of(ALNUM), of(`${DIGITS}abcdef`), of(DIGITS)];
const [base64, urlSafe] = [of(`${ALNUM}+/`), of(`${ALNUM}-_`)];
const uuid = () => [8, 4, 4, 4, 12].map(hex).join("-");

/** Each is tried in `env` output, in a config file, and in a log line that does not name it. */
const TOKENS = {
  GITHUB_TOKEN: () => `ghp_${alnum(36)}`,
  GH_PAT: () => `github_pat_${alnum(22)}_${alnum(59)}`,
  GITLAB_TOKEN: () => `glpat-${urlSafe(20)}`,
  NPM_TOKEN: () => `npm_${alnum(36)}`,
  SLACK_BOT_TOKEN: () => `xoxb-${digits(12)}-${digits(13)}-${alnum(24)}`,
  SLACK_WEBHOOK: () => `https://hooks.slack.com/services/T${digits(8)}/B${digits(8)}/${alnum(24)}`,
  OPENAI_API_KEY: () => `sk-proj-${alnum(74)}T3BlbkFJ${alnum(74)}`,
  ANTHROPIC_API_KEY: () => `sk-ant-api03-${urlSafe(93)}AA`,
  OPENROUTER_API_KEY: () => `sk-or-v1-${hex(64)}`,
  TAVILY_API_KEY: () => `tvly-dev-${alnum(32)}`,
  GROQ_API_KEY: () => `gsk_${alnum(52)}`,
  HF_TOKEN: () => `hf_${of(LOWER + UPPER)(34)}`,
  AWS_ACCESS_KEY_ID: () => `AKIA${of(`${UPPER}234567`)(16)}`,
  SENDGRID_API_KEY: () => `SG.${urlSafe(22)}.${urlSafe(43)}`,
  SHOPIFY_TOKEN: () => `shpat_${hex(32)}`,
  LINEAR_API_KEY: () => `lin_api_${alnum(40)}`,
  NOTION_TOKEN: () => `ntn_${digits(11)}${alnum(35)}`,
  VAULT_TOKEN: () => `hvs.${urlSafe(95)}`,
  DOCKER_PAT: () => `dckr_pat_${urlSafe(27)}`,
  DATABRICKS_TOKEN: () => `dapi${hex(32)}`,
  GRAFANA_TOKEN: () => `glsa_${alnum(32)}_${hex(8)}`,
  STRIPE_SECRET_KEY: () => `sk_live_${alnum(24)}`,
  GOOGLE_API_KEY: () => `AIza${urlSafe(35)}`,
  PYPI_TOKEN: () => `pypi-AgEI${urlSafe(150)}`,
  ID_TOKEN: () => `eyJ${urlSafe(33)}.eyJ${urlSafe(80)}.${urlSafe(43)}`,
};
/** With no shape of their own, so their log line is an Authorization header. */
const SHAPELESS = {
  AWS_SECRET_ACCESS_KEY: () => base64(40),
  AWS_SESSION_TOKEN: () => base64(400),
  API_KEY_PROD: () => alnum(32),
  TWILIO_AUTH_TOKEN: () => hex(32),
  HEROKU_API_KEY: uuid,
  SECRET_KEY_BASE: () => hex(128),
  CLIENT_SECRET: () => urlSafe(40),
};
const PASSWORDS = {
  POSTGRES_PASSWORD: () => alnum(12),
  DB_PASS: () => alnum(16),
  SMTP_PASSWORD: () => of(`${ALNUM}!#%&*@^`)(16),
};
/** Each has one place, shown by `§`. */
const PLACED = {
  "Postgres URL": ["DATABASE_URL=postgres://app:§@db:5432/app", () => alnum(14)],
  "Redis URL": ["connecting to redis://:§@cache:6379", () => hex(24)],
  "Git remote": ["origin\thttps://§@git.test/a/b.git (fetch)", () => hex(40)],
  "Query string": ["GET /v1/items?access_token=§&page=2 200", () => alnum(32)],
  "Basic header": ["> Authorization: Basic §", () => base64(32)],
  "X-Api-Key header": ['{"headers":{"x-api-key":"§"}}', () => alnum(32)],
  ".npmrc": ["//registry.test/:_authToken=§", uuid],
  ".netrc": ["machine git.test login ci password §", () => alnum(20)],
  ".pgpass": ["db:5432:app:app:§", () => alnum(16)],
  "AWS credentials": ["[default]\naws_secret_access_key = §", () => base64(40)],
  "Docker config": ['{"auths":{"registry.test":{"auth": "§"}}}', () => base64(44)],
  "Maven settings": ["<password>§</password>", () => alnum(16)],
  "Azure connection string": ["AccountName=a;AccountKey=§;EndpointSuffix=b", () => `${base64(86)}==`],
  "Command line flag": ["+ deploy --token § --yes", () => alnum(32)],
  "curl -u": ["+ curl -u ci:§ https://api.test", () => alnum(20)],
  "mysql -p": ["mysql -u root -p§ app", () => alnum(14)],
  "docker login -p": ["docker login -u ci -p § registry.test", () => alnum(20)],
  "URL password with a slash": ["postgres://app:§@db/app", () => `${alnum(7)}/${alnum(8)}`],
  "Typed Python": ['api_key: str = "§"', () => alnum(32)],
  "Typed Rust": ['const API_KEY: &str = "§";', () => alnum(32)],
  "PHP define": ["define('DB_PASSWORD', '§');", () => alnum(16)],
  "Dockerfile ENV": ["ENV NPM_TOKEN §", () => alnum(36)],
  "Kubernetes env": ["- name: DB_PASSWORD\n  value: §", () => alnum(16)],
  "Webhook secret": ["signed with §", () => `whsec_${alnum(32)}`],
  "Session cookie": ["Cookie: session=§", () => alnum(32)],
  "PEM key": [["-----BEGIN", "PRIVATE KEY-----\n§\n"].join(" "), () => base64(64)],
  "Page of an OpenSSH key": ["     4\t§\n", () => base64(70)],
};

const named = (kinds, log) =>
  Object.entries(kinds).map(([name, make]) => ({
    name,
    make,
    places: { env: `${name}=§`, config: `  ${name.toLowerCase()}: "§"`, log },
  }));
const KINDS = [
  ...named(TOKENS, "12:00:01 WARN rejected § (401)"),
  ...named(SHAPELESS, "12:00:01 DEBUG Authorization: Bearer §"),
  ...named(PASSWORDS, "12:00:01 DEBUG login user=app password=§ ok"),
  ...Object.entries(PLACED).map(([name, [place, make]]) => ({ name, make, places: { "its place": place } })),
];

export default async function masking({ corpus = [join(ROOT, "node_modules")] }) {
  const outfile = join(folder("masking"), "secrets.mjs");
  await build({
    entryPoints: [join(ROOT, "src/config/secrets.ts")],
    bundle: true,
    platform: "node",
    format: "esm",
    outfile,
  });
  const { Secrets } = await import(pathToFileURL(outfile));
  caught(Secrets);
  for (const tree of corpus) changed(Secrets, tree);
  speed(Secrets);
}

function caught(Secrets) {
  const rows = KINDS.flatMap(({ name, make, places }) =>
    Object.entries(places).map(([where, place]) => {
      const hidden = Array.from({ length: SAMPLES }, () => make()).filter((secret) => {
        const shown = new Secrets().mask(place.split("§").join(secret));
        return !shown.includes(secret.slice(-8)) && !shown.includes(secret.slice(0, 12));
      });
      return [name, where, hidden.length];
    }),
  );
  const share = rows.reduce((sum, row) => sum + row[2], 0) / (rows.length * SAMPLES);
  const title = `${(share * 100).toFixed(1)}% caught, of ${rows.length * SAMPLES} secrets of ${KINDS.length} kinds. Misses`;
  table(
    title,
    ["Kind", "Where", `Caught of ${SAMPLES}`],
    rows.filter((row) => row[2] < SAMPLES),
  );
}

function changed(Secrets, tree) {
  const rows = [];
  let [files, characters] = [0, 0];
  for (const entry of readdirSync(tree, { recursive: true, withFileTypes: true })) {
    if (!entry.isFile() || !TEXT_FILE.test(entry.name)) continue;
    const path = join(entry.parentPath, entry.name);
    const text = readFileSync(path, "utf8");
    files++;
    characters += text.length;
    const masked = new Secrets().mask(text);
    if (masked === text) continue;
    const at = masked.indexOf("[secret:");
    const first = JSON.stringify(text.slice(Math.max(at - 30, 0), at + 30));
    rows.push([relative(tree, path), masked.split("[secret:").length - 1, first]);
  }
  table(
    `${rows.length} of ${files} files changed, in ${Math.round(characters / 1e6)} MB`,
    ["File", "Masks", "First"],
    rows,
  );
}

function speed(Secrets) {
  const line = "2027-01-01T12:00:01Z INFO GET /api/v1/items/8231 status=200 took=12ms request=9f8e7d6c\n";
  const settings = (count) => Array.from({ length: count }, (_, at) => `S${at}_TOKEN=${alnum(32)}\n`).join("");
  const cases = {
    "15,000 secrets": [settings(15_000)],
    "60,000 secrets": [settings(60_000)],
    "A log of 200 MB": [line.repeat(2e8 / line.length)],
    "100,000 lines, one at a time": Array(100_000).fill(line),
  };
  const rows = Object.entries(cases).map(([name, texts]) => {
    const secrets = new Secrets({ A_TOKEN: alnum(32) });
    const start = performance.now();
    for (const text of texts) secrets.mask(text);
    return [name, Math.round(performance.now() - start)];
  });
  table("Time to mask", ["Input", "ms"], rows);
}
