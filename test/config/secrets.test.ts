import { expect, test } from "vitest";
import { Secrets } from "../../src/config/secrets.js";

test.for([
  ["A_TOKEN", "abcdefghijklmno1", true],
  ["db_password", "abcdefghIJKLMNOP", true],
  ["AWS_SECRET", "/JalrXUtnFEMIK7MDENG/bPxRfiCYEXAMPLEKEY1", true],
  ["A_KEY", "$&.*+?^${}()|[]\\1", true],
  ["A_TOKEN", "abcdefghijklmn1", false],
  ["A_TOKEN", "all-lower-case-words", false],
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
