// Each hook when it has nothing to say, and those that run on every turn also with many accounts.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { HOOKS } from "../../lib/app/install/hooks.ts";
import type { HookEvent } from "../../lib/clients/claude/hook-protocol.ts";
import { compile } from "../build.ts";
import { makeHome } from "./home.ts";
import { compare, measure } from "./measure.ts";
import { type Bench, QUIET_HOOK_TARGET, type Result } from "./suite.ts";

const EVERY_TURN = ["UserPromptSubmit", "Stop"];

/** Nothing, or only the file for the client to watch. */
export const QUIET_OUTPUT = /^$|^{"hookSpecificOutput":{"hookEventName":"\w+","watchPaths":/;

const QUIET_INPUT: Partial<Record<HookEvent, object>> = {
  SessionStart: { source: "startup" },
  SessionEnd: { reason: "prompt_input_exit" },
  UserPromptSubmit: { prompt: "Go on." },
  UserPromptExpansion: { command_name: "overkit:another-skill" },
  PreToolUse: { tool_name: "Agent", tool_input: { prompt: "Look.", model: "haiku" }, model: "claude-fable-5-2" },
  PostToolUse: { tool_name: "Artifact", tool_input: { action: "list" }, tool_response: {} },
  PostToolBatch: { tool_calls: [{ tool_name: "Read", tool_input: {}, tool_response: "A line." }] },
  StopFailure: { error: "server_error", last_assistant_message: "API Error: 500" },
};

export default async function hooks(bench: Bench): Promise<Result[]> {
  const results = [await leastHook(bench)];
  for (const accounts of [3, 30]) {
    const { dir, env, bin } = await makeHome(bench, accounts);
    for (const { name, executable, event } of HOOKS) {
      if (accounts > 3 && !EVERY_TURN.includes(event)) continue;
      if (event === "FileChanged") continue;
      // A session starts only once, so each turn brings a new one.
      const stdin = (): string => quietInput(event, dir, event === "SessionStart" ? crypto.randomUUID() : undefined);
      const { hook, empty } = await measure({
        hook: { command: [bin(executable), "hook", name], env, stdin, expect: QUIET_OUTPUT },
        empty: { command: [bench.empty], env, stdin },
      });
      results.push(
        compare(`${executable} hook ${name}, ${accounts} accounts`, "ms CPU", hook, empty, QUIET_HOOK_TARGET),
      );
    }
  }
  return results;
}

// How much of a hook's time is Bun's own.
async function leastHook(bench: Bench): Promise<Result> {
  const program = join(bench.scratch, "least-hook");
  writeFileSync(`${program}.ts`, 'import { readFileSync } from "node:fs";\nJSON.parse(readFileSync(0, "utf8"));\n');
  compile(`${program}.ts`, program);
  const shared = { env: { HOME: bench.scratch }, stdin: quietInput("Stop", bench.scratch) };
  const { least, empty } = await measure({
    least: { ...shared, command: [program] },
    empty: { ...shared, command: [bench.empty] },
  });
  return compare("a program that only reads a hook's input", "ms CPU", least, empty);
}

export function quietInput(event: HookEvent, cwd: string, session_id = "bench"): string {
  return JSON.stringify({ hook_event_name: event, session_id, cwd, ...QUIET_INPUT[event] });
}
