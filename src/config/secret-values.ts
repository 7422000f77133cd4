export const PLACEHOLDER =
  /example|your|change.?(me|this)|placeholder|dummy|redacted|x{5}|\*{3}|\.{3}|…|\$[{(]|\{\w*[{}]|%\(|\[secret:|^\$[a-z_]+$|^<.*>$|^%\w+%$|^(my|test)?.?(pass(word)?|secret)\d*$/i;
const LOCATION = /^(~|\.{1,2})?\/|^[\w.-]+(\/[\w.-]+)+\.[a-z0-9]{2,4}$|^[a-z+]+:\/\/|^[A-Z]:\\/;
/** Capitalised words with a number or a version, such as Build-And-Deploy-v2. */
const TITLE = /^([A-Z][a-z]+[-_. ]?)+v?[\d.]+$/;
const PASSWORD_NAME = /(password|passwd|passphrase|_pass|_pwd|_pw)_/;
const TOKEN_NAME =
  /(token|secret|_pat|_auth|_authorization|_credentials?|(api|access|account|app|client|encryption|license|master|private|signing)_?key)_/;
/** Names for something about a secret, and for keys that unlock nothing. */
const HARMLESS_NAME =
  /_(id|name|file|path|dir|url|uri|type|header|hash|sha\d*|prefix|regexp?|pattern|chars|address|sock|hashers?|encoder|algorithm|class|backend|validators?|provider|policy|strategy|method|mode|scheme|field|fingerprint)_$|_(public|publishable|page|next|continuation|cache|sort|partition|idempotency)_(\w+_)?(key|token)_/;

/** Most of it is not in words that could be spoken. */
export function looksRandom(value: string): boolean {
  const words = value.match(/[A-Z]?[a-z]{2,}|[A-Z]{3,}(?![a-z])/g) ?? [];
  const spoken = words.filter((word) => word.length > 2 && /[aeiouy]/i.test(word) && !/[^aeiouy]{5}/i.test(word));
  const share = /\d[a-z]+\d/i.test(value) ? 0.7 : 0.55;
  return /[a-z]/i.test(value) && spoken.join("").length < value.replace(/[\W_]/g, "").length * share;
}

/** Judges a named value. Code is full of names like `token`, so it needs the most proof, and the environment the least. */
export function isSecretValue(name: string, value: string, place: "code" | "setting" | "variable"): boolean {
  if (value.length < 8) return false;
  const isSetting = place !== "code";
  const words = `_${name.replace(/([a-z])([A-Z])/g, "$1_$2").replace(/\W/g, "_")}_`.toLowerCase();
  const isPassword = PASSWORD_NAME.test(words);
  const isToken = TOKEN_NAME.test(words);
  if (!(isPassword || isToken || (isSetting && words.includes("key_"))) || HARMLESS_NAME.test(words)) return false;
  // One base64 secret in 64 starts with a slash.
  const isBase64 = /^[A-Za-z\d+/=]{32,}$/.test(value) && value.replace(/[^A-Z]/g, "").length > value.length / 5;
  const isFingerprint = /_(gpg|pgp)_(signing_)?key_$/.test(words) && /^(0x)?[\dA-F]{8,40}$/i.test(value);
  const isChosen = place === "variable" || (isSetting && /^([A-Z][a-z]+){3,}\W*$/.test(value));
  const isLabel = !isChosen && /^\D*(password|secret|token)\D*$/i.test(value); // such as reset_password
  if (PLACEHOLDER.test(value) || isLabel || isFingerprint || (LOCATION.test(value) && !isBase64)) return false;
  const hasDigit = /\d/.test(value) && /[a-z]/i.test(value);
  const isMixed = hasDigit && /[a-z]/.test(value) && /[A-Z]/.test(value);
  const isLong = value.length >= 12;
  if (isPassword && isSetting) return hasDigit || looksRandom(value) || (isLong && /pass(word|phrase)?_$/.test(words));
  if (isPassword) return (isLong && isMixed) || ((isLong || hasDigit) && looksRandom(value));
  if (value.length < (isToken && isSetting ? 12 : 16)) return false;
  const isPhrase = /(secret|token|key)_$/.test(words) && (isChosen || /^[a-z]+(-[a-z]+){2,}$/i.test(value));
  if (isSetting && isToken && (hasDigit || (isPhrase && value.length >= 16))) return true;
  if (isSetting && isMixed && !TITLE.test(value)) return true;
  return /[\w+/]{12}/.test(value) && looksRandom(value);
}
