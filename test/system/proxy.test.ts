import { expect, test } from "vitest";
import { isDirect } from "../../src/system/proxy.js";

test.for([
  ["localhost", "", true],
  ["127.8.0.1", "", true],
  ["::1", "", true],
  ["10.1.2.3", "example.com, 10.0.0.0/8", true],
  ["fd00::1", "fd00::/8", true],
  ["11.1.2.3", "10.0.0.0/8,11.0.0.0/99", false],
  ["localhost.example.com", "", false],
])("%s with NO_PROXY=%s is direct: %s", ([hostname, noProxy, direct]) =>
  expect(isDirect(hostname, noProxy)).toBe(direct),
);
