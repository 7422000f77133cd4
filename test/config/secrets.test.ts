import { generateKeyPairSync } from "node:crypto";
import fc from "fast-check";
import { expect, test } from "vitest";
import { isSecret, Secrets } from "../../src/config/secrets.js";

test.for([
  ["A_TOKEN", "abcdefghijklmno1", true],
  ["db_password", "abcdefghIJKLMNOP", true],
  ["AWS_SECRET", `/${"Jq7rXUtnF".repeat(4)}`, true],
  ["A_KEY", "$&.*+?^{a,}()|[]\\1Z", true],
  ["A_TOKEN", "abcdefghij1", false],
  ["A_TOKEN", "all-lower-case-words", true],
  ["A_SECRET", "super-secret-jwt-value", true],
  ["A_KEY", "all-lower-case-words", false],
  ["SSH_KEY", "/home/user1/.ssh/id_ed25519", false],
  ["TLS_KEY", "certs/2027/server.pem", false],
  ["KEYBOARD", "abcdefghijklmno1", false],
])("%s=%s is masked: %s", ([name, value, masked]) => {
  expect(new Secrets({ [name]: value }).mask(`<${value}>`)).toBe(masked ? `<[secret:${name}]>` : `<${value}>`);
});

test("each line of a secret is masked on its own", () => {
  const secrets = new Secrets({ PRIVATE_KEY: "-----BEGIN KEY-----\nMIIEvQIBADANBgkqhkiG9w0B\n-----END KEY-----" });
  expect(secrets.mask("2\tMIIEvQIBADANBgkqhkiG9w0B")).toBe("2\t[secret:PRIVATE_KEY]");
});

test("words that merely look like a key's start are left alone", () => {
  const text = "task-or-some-other-long-hyphenated-name, sk-or-v1-your-key, tvly-...";
  expect(new Secrets().mask(text)).toBe(text);
});

const token = ["ghp", "a1B2c3".repeat(6)].join("_");
const password = ["k7Qw", "Zp2x", "Vb9m"].join("");

test.for([
  ["DATABASE_URL", `postgres://app:${password}@db/app`, true],
  ["DB_PASS", password, true],
  ["POSTGRES_PASSWORD", password, true],
  ["API_KEY_PROD", password.repeat(2), true],
  ["A_KEY", "Zx9-long-enough-value", true],
  ["GH_PAT", token, true],
  ["ANYTHING", token, true],
  ["DATABASE_URL", "postgres://postgres:postgres@db/app", false],
  ["POSTGRES_PASSWORD", "postgres", false],
  ["CACHE_KEY", "linux-node20-pnpm-store", false],
  ["BUILD_KEY", "ubuntu-22.04-x64-node20", false],
  ["SORT_KEY", "createdAtTimestamp", false],
  ["DATABASE_URL", `postgres://app:a/${password}@db/app`, true],
  ["JWT_SECRET", "velvet-otter-granite-plume", true],
  ["API_TOKEN", "velvet-otter-granite-plume", true],
  ["ADMIN_PASSWORD", "SuperSecretPassword", true],
  ["REGISTRY", "http://localhost:4873/packages/left-pad@1.3.0", false],
  ["PASSWORD_HASHER", "Argon2PasswordHasher", false],
  ["WORKFLOW_KEY", "Build-And-Deploy-v2", false],
  ["GPG_KEY", "A035C8C19219BA821ECEA86B64E628F8D684696D", false],
  ["PWD", "/srv/app2", false],
])("%s=%s is a secret, as a variable and in text: %s", ([name, value, expected]) => {
  expect(isSecret(name, value)).toBe(expected);
  expect(new Secrets().mask(`${name}=${value}\n`).includes("[secret:")).toBe(expected);
});

test.for([
  "password = getPassword()",
  "See the DB_PASSWORD configuration",
  "cc mysql.c -pedantic-errors",
  "const password = base64DecodedPassword;",
  "password: pbkdf2HashedPassword",
  "user.password = sha256PasswordHash",
  'RESET_PASSWORD="reset_password"',
  'token_kind: str = "refresh_token"',
  "docker run --name mysql -p127.0.0.1:3306:3306 mysql",
  "curl -u ci:$PASSWORD_2 https://api.test",
  "- name: DB_PASSWORD\n  valueFrom: secretKeyRef2",
  "--- PASS: TestParseV2/Sub1 (0.00s)",
  'append(env, "PWD="+cmd.Dir)',
  "const token = utf8ToB64(rawBytes32);",
  "password: process.env.DB2_PASSWORD,",
  "API_KEY=your-api-key-goes-here-123",
  "DB_PASSWORD=${DB_PASSWORD_V2}",
  "https://user:password@example.com",
  `GH_TOKEN=ghp_${"x".repeat(36)}`,
  `"integrity": "sha512-${password.repeat(7)}=="`,
  "\x1b[31mred\x1b[0m",
])("%j stays", (text) => {
  expect(new Secrets().mask(text)).toBe(text);
});

test.for([
  `db.internal:5432:shop:app:${password}`,
  `*:*:*:app:${password}`,
  `machine git login me password ${password}`,
])("the password in a line of .pgpass or .netrc is masked (%#)", (line) => {
  expect(new Secrets().mask(`${line}\n`)).not.toContain(password);
});

test("a secret once recognised is known bare, and masking twice changes nothing", () => {
  const secrets = new Secrets();
  const masked = secrets.mask(`${password} is in redis://:${password}@cache`);
  expect(masked).toBe("[secret:URL_PASSWORD] is in redis://:[secret:URL_PASSWORD]@cache");
  expect([secrets.mask(masked), secrets.mask(password)]).toEqual([masked, "[secret:URL_PASSWORD]"]);
});

test("a known secret is masked when escaped, encoded or split by colours", () => {
  fc.assert(
    fc.property(fc.string({ minLength: 6 }), fc.nat(5), (value, cut) => {
      const secrets = new Secrets();
      secrets.add("S", value);
      const coloured = `${value.slice(0, cut)}\x1b[01;31m\x1b[K${value.slice(cut)}\x1b[m`;
      for (const text of [value, JSON.stringify(value).slice(1, -1), encodeURIComponent(value), coloured]) {
        expect(secrets.mask(`é${text}é`)).toBe("é[secret:S]é");
      }
    }),
  );
});

test("secrets that overlap leave nothing of either", () => {
  const secrets = new Secrets();
  for (const value of ["abcdefgh", "abcdef", "fghijklm"]) secrets.add(value.toUpperCase(), value);
  expect(secrets.mask("abcdefghijklm")).toBe("[secret:ABCDEFGH][secret:FGHIJKLM]");
});

const { privateKey, publicKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
const pem = privateKey.export({ type: "pkcs8", format: "pem" });
const lines = pem.trim().split("\n");

test.for([
  ["whole", [pem]],
  ["in JSON", [JSON.stringify({ pem })]],
  ["on one line", [lines.join(" ")]],
  ["numbered", [lines.map((line, at) => `    ${at}\t${line}`).join("\n")]],
  ["a line at a time", lines],
  ["from its middle", lines.slice(5, 9)],
])("a private key is masked %s", ([, texts]) => {
  const secrets = new Secrets();
  const shown = texts.map((text) => secrets.mask(text)).join("\n");
  expect(lines.slice(1, -2).filter((line) => shown.includes(line))).toEqual([]);
});

test("a public key stays, also a line at a time", () => {
  const secrets = new Secrets();
  const publicLines = publicKey.export({ type: "spki", format: "pem" }).split("\n");
  expect(publicLines.map((line) => secrets.mask(line))).toEqual(publicLines);
});

test.for([
  'api_key: str = "§"',
  'const API_KEY: &str = "§";',
  "define('DB_PASSWORD', '§');",
  "ENV NPM_TOKEN §",
  "- name: DB_PASSWORD\n  value: §",
  "whsec_§",
  "mysql -u root -p§ app",
  "docker login -p § registry.test",
  "curl -u ci:§ https://api.test",
  "password = §;",
])("%j is masked, whole and a line at a time", (place) => {
  const text = place.replace("§", password.repeat(2));
  const secrets = new Secrets();
  const shown = [new Secrets().mask(text), ...text.split("\n").map((line) => secrets.mask(line))];
  expect(shown.join()).not.toContain(password);
});
