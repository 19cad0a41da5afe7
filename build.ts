// bun run build          every executable, as hard links to one file in dist/
// bun run build <name>   that one executable, compiled alone
// This is a file and not a script in package.json, because npm cannot install a git URL globally if it has a "build" script.
import { join } from "node:path";
import { EXECUTABLES } from "./lib/core/paths.ts";
import { build } from "./scripts/build.ts";

const only = process.argv[2];
const names: readonly string[] = EXECUTABLES;
if (only && !names.includes(only)) {
  console.error(`There is no executable named ${only}. Choose from: ${names.join(", ")}.`);
  process.exit(2);
}
build(only ? `bin/${only}.ts` : "scripts/multicall.ts", only ? [only] : names, join(import.meta.dir, "dist"));
console.error(`Built ${only ?? names.join(", ")} in dist/`);
