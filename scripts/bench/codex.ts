// Codex's hooks when they have nothing to say, and the statusline with its rows, with 5,000 rollouts on disk.

import { appendFileSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { type Home, makeHome } from "./home.ts";
import { compare, measure, runOnce } from "./measure.ts";
import { asInstalled, cclineProgram, makeRepository, payloads } from "./statusline.ts";
import type { Bench, Result } from "./suite.ts";
import { QUIET_HOOK_TARGET } from "./suite.ts";

const ROLLOUTS = 5000;
const HOMES = [".codex", ".codex-accounts/work"];
// A real one holds the whole system prompt.
const OPENING = line("session_meta", { source: "cli", instructions: "x".repeat(19_000) });

export default async function codex(bench: Bench): Promise<Result[]> {
  const home = await makeHome(bench, 3);
  const { dir, env, bin } = home;
  const transcript_path = writeRollouts(home);
  appendFileSync(transcript_path, line("response_item", { text: "x".repeat(10_000) }).repeat(2000));
  const results: Result[] = [];
  for (const event of ["SessionStart", "UserPromptSubmit", "Stop"]) {
    const thread = { session_id: "bench", cwd: dir, transcript_path, source: "startup", prompt: "Go on." };
    const stdin = JSON.stringify({ hook_event_name: event, ...thread });
    // Each Stop finds a new reading to keep.
    const prepare = (): unknown => event === "Stop" && appendFileSync(transcript_path, reading());
    appendFileSync(transcript_path, reading());
    const { hook, empty } = await measure({
      hook: { command: [bin("ctx-watch"), "codex"], env, stdin, prepare, expect: /^$/ },
      empty: { command: [bench.empty], env, stdin },
    });
    results.push(compare(`Codex ${event} hook, ${ROLLOUTS} rollouts`, "ms CPU", hook, empty, QUIET_HOOK_TARGET));
  }

  await runOnce({ command: [bin("codex-swap"), "list"], env });
  const cwd = await makeRepository(home, 50);
  const shared = { env, cwd, stdin: payloads(home, cwd)(0) };
  const { ours, ccline } = await measure({
    ours: { ...asInstalled(home, shared), expect: /codex primary.*codex work/s },
    ccline: { ...shared, command: [cclineProgram()] },
  });
  const work = `statusline, 2 Codex accounts, ${ROLLOUTS} rollouts`;
  return [...results, compare(work, "ms CPU", ours, ccline, 0.75), { work, unit: "MB", value: ours.MB }];
}

/** Returns the first, which is the primary account's. */
function writeRollouts({ dir }: Home): string {
  const path = (index: number): string =>
    join(dir, HOMES[index % HOMES.length] ?? "", `sessions/2026/${index % 12}/${index % 29}/rollout-${index}.jsonl`);
  for (let index = 0; index < ROLLOUTS; index++) {
    mkdirSync(dirname(path(index)), { recursive: true });
    writeFileSync(path(index), OPENING + reading());
  }
  return path(0);
}

function reading(): string {
  const window = (minutes: number): object => ({
    used_percent: 20,
    window_minutes: minutes,
    resets_at: Math.round(Date.now() / 1000) + 3600,
  });
  const info = { last_token_usage: { total_tokens: 40_000 }, model_context_window: 258_400 };
  const rate_limits = { limit_id: "codex", primary: window(300), secondary: window(10_080) };
  return line("event_msg", { type: "token_count", info, rate_limits });
}

function line(type: string, payload: object): string {
  return `${JSON.stringify({ timestamp: new Date().toISOString(), type, payload })}\n`;
}
