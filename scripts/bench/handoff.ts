// The context hooks with nothing to say, for someone who has handed off before, whatever the transcript's size.

import { appendFileSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { makeHome } from "./home.ts";
import { compare, measure, runOnce } from "./measure.ts";
import type { Bench, Result } from "./suite.ts";
import { QUIET_HOOK_TARGET } from "./suite.ts";

const EARLIER_PACKAGES = 50;
const PACKAGE = "# Handoff — A goal\n\n## Next steps\n1. Go on.\n";

const TURN = [
  { type: "user", message: { role: "user", content: [{ type: "tool_result", content: "output ".repeat(1100) }] } },
  {
    type: "assistant",
    message: {
      model: "claude-opus-5-6",
      content: [{ type: "text", text: "answer ".repeat(300) }],
      usage: { input_tokens: 100, cache_read_input_tokens: 300_000, cache_creation_input_tokens: 2000 },
    },
  },
];
/** Of a transcript. */
export const MEGABYTE = TURN.map((row) => `${JSON.stringify(row)}\n`)
  .join("")
  .repeat(100);

export default async function handoff(bench: Bench): Promise<Result[]> {
  const { dir, data, env, bin } = await makeHome(bench, 3);
  const transcript = join(dir, "transcript.jsonl");
  const session = { session_id: "bench", cwd: dir, transcript_path: transcript };
  const quiet = async (work: string, name: string, fields: object): Promise<Result> => {
    const stdin = JSON.stringify({ ...session, ...fields });
    const { hook, empty } = await measure({
      hook: { command: [bin("ctx-watch"), "hook", name], env, stdin, expect: /^$/ },
      empty: { command: [bench.empty], env, stdin },
    });
    return compare(`ctx-watch hook ${name}, ${work}`, "ms CPU", hook, empty, QUIET_HOOK_TARGET);
  };
  for (let count = 0; count < EARLIER_PACKAGES; count++) {
    await runOnce({ command: [bin("swap-guard"), "handoff", "save"], env, stdin: PACKAGE });
  }
  await runOnce({ command: [bin("swap-guard"), "handoff", "cancel"], env });
  // As if the last of them were long past.
  utimesSync(join(data, "handoffs.waiting"), 0, 0);
  const stop = { ...session, hook_event_name: "Stop", context_window: { context_window_size: 1_000_000 } };
  await runOnce({ command: [bin("swap-guard"), "hook", "stop"], env, stdin: JSON.stringify(stop) });

  const results = [await quiet("nothing waiting", "part-1", { hook_event_name: "SessionStart", source: "startup" })];
  let written = 0;
  for (const megabytes of [1, 500]) {
    for (; written < megabytes; written++) appendFileSync(transcript, MEGABYTE);
    results.push(
      await quiet(`${megabytes} MB transcript`, "offer", { hook_event_name: "UserPromptSubmit", prompt: "Go on." }),
    );
  }
  return results;
}
