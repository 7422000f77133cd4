// Preloaded by agent.sh: the .env beside it holds the user's own settings, and the real environment wins.
const { readFileSync } = require("node:fs");
const { join } = require("node:path");
const { parse } = require("dotenv");

const text = new TextDecoder().decode(readFileSync(join(__dirname, "..", ".env")));
for (const [name, value] of Object.entries(parse(text))) process.env[name] ||= value;
