import { expect, test } from "vitest";
import { withoutCredentials } from "../../src/system/sandbox-home.js";

test.for([
  ["//r.test/:_authToken=abc\na=b", "//r.test/:_authToken=\na=b"],
  ['"//r.test/:_authToken" "abc"', '"//r.test/:_authToken" ""'],
  ['[url "https://x:t/k@git.test/"]\n\tinsteadOf = a', '[url "https://git.test/"]\n\tinsteadOf = a'],
  ['[credential "a"]\n\thelper = !echo \\\n password=abc', '[credential "a"]\n\thelper = '],
  ["\textraHeader = Authorization: Basic abc", "\textraHeader = "],
  ["# old token abc\na=b", "\na=b"],
  ['credential-provider = [\n  "a]",\n  "abc",\n]\nb = 1', "credential-provider = []\nb = 1", true],
  [
    'a = { token = "abc", index = "https://r.test/?key=abc" }',
    'a = { token = "", index = "https://r.test/?key=" }',
    true,
  ],
  ['API_KEY_PROD = """\nabc\n"""', 'API_KEY_PROD = ""', true],
])("the credential in %j is blanked", ([text, blanked, isToml = false]) => {
  expect(withoutCredentials(text, isToml)).toBe(blanked);
});

test.for([
  "name = Jo Keyes",
  "@turnkey:registry=https://r.test:8080/@turnkey/",
  "always-auth=true",
  "keyring-provider = subprocess",
  '[url "ssh://git@git.test/"]',
])("the setting %j stays", (text) => expect(withoutCredentials(text, false)).toBe(text));
