// bun run record-order   notes which functions the short commands run, so that the build can put them on few pages
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { HOOKS } from "../../lib/app/hooks/table.ts";
import { CODEX_HOOKS } from "../../lib/features/handoff/codex/hook.ts";
import { STARTUP_ORDER } from "../build.ts";
import { quietInput } from "./hooks.ts";
import { type Contender, runOnce } from "./measure.ts";
import { prepareBench } from "./prepare.ts";
import { homeWithEveryRow, payloads } from "./statusline.ts";

const VERBS = [
  "cswap list",
  "cswap status",
  "cswap switch",
  "ccherd sessions",
  "ccherd agents",
  "overnight add Why?",
  "overnight list",
  "overnight status",
];

using bench = prepareBench({ kind: "bytecode" });
const { home, cwd } = await homeWithEveryRow(bench, 6, 50);
const run = ([name = "", ...args]: string[], stdin?: Contender["stdin"]): Contender => ({
  command: [home.bin(name), ...args],
  env: home.env,
  stdin,
});
const payload = payloads(home, cwd);
const thread = { session_id: "bench", cwd, transcript_path: join(home.dir, "transcript.jsonl"), source: "startup" };
let replies = 0;

// The most frequent first.
const runs = [
  run(["statusline"], () => payload(++replies)),
  ...HOOKS.map(({ executable, name, event }) => run([executable, "hook", name], quietInput(event, cwd))),
  ...Object.keys(CODEX_HOOKS).map((hook_event_name) =>
    run(["ctx-watch", "codex"], JSON.stringify({ ...thread, hook_event_name })),
  ),
  ...VERBS.map((verb) => run(verb.split(" "))),
];

const recording = join(bench.scratch, "recording");
const lines: string[] = [];
for (const contender of runs) {
  // The first run does what is done only once, and the pause lets the work that it started end.
  await runOnce(contender);
  await Bun.sleep(200);
  await runOnce({ ...contender, env: { ...contender.env, BUN_BYTECODE_ORDER_OUT: recording } });
  lines.push(...readFileSync(recording, "utf8").trimEnd().split("\n"));
}

// After its version, each line is a kind and a hash. K and N mark a function and a module that did not run.
const used = [...new Set(lines)].filter((line) => !/^[KN] /.test(line));
writeFileSync(join(import.meta.dir, "../..", STARTUP_ORDER), `${used.join("\n")}\n`);
console.error(`Wrote ${used.length} lines to ${STARTUP_ORDER}`);
