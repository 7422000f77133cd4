import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";

/** UTF-8, or UTF-16 if a BOM says so. The BOM is dropped, and no charset is guessed. */
export const decode = (bytes: Uint8Array): string => legacyHookDecode(bytes);
