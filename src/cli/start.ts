import { exit } from "../terminal/signals.js";
import { main } from "./main.js";

// Should the event loop ever run dry first, that must not look like success.
process.exitCode = 1;

void main(process.argv.slice(2)).then(exit);
