// Runs a WebAssembly module's `check`, or else its tests, and exits with what that returns.
import { readFileSync } from "node:fs";

const { instance } = await WebAssembly.instantiate(readFileSync(process.argv[2]));
const { main, check } = instance.exports;
process.exit(main ? main(0, 0) : check());
