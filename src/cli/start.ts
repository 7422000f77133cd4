import { exit } from "../terminal/signals.js";
import { main } from "./main.js";

void main(process.argv.slice(2)).then(exit);
