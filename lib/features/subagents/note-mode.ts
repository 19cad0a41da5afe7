// A command is not told its session's permission mode, but the hook that runs just before it is. The client skips
// that hook for most commands, so a noted mode counts only for the command that it was noted for.
import * as v from "valibot";
import type { HookInput } from "../../clients/claude/hook-protocol.ts";
import type { Context } from "../../core/context.ts";
import { acquireMutex } from "../../core/mutex.ts";
import { readNote, writeNote } from "../../core/notes.ts";
import { shortHash } from "../../core/text.ts";
import { hasElapsed, MINUTE, SECOND } from "../../core/time.ts";

/** A command may hold a secret, so only its hash is kept. The session and each of its agents can have their own mode. */
type NotedCommand = { agent: string; mode?: string; at: number; length: number; hash: string };

const TOPIC = "command-modes";
const TRUSTED_FOR = 15 * MINUTE;
const LOCK_WAIT = 5 * SECOND;

const CommandInput = v.object({ command: v.string() });

/** PreToolUse, for the tools that run commands. */
export default async function noteMode(ctx: Context, input: HookInput): Promise<undefined> {
  if (!v.is(CommandInput, input.tool_input)) return;
  const { command } = input.tool_input;
  // The task that follows the verb is prose, which `ps` may garble on macOS.
  await noteCommand(ctx, TOPIC, input, /^.*?(ccherd\W+\w+|overkit spawn)/s.exec(command)?.[0] ?? command);
}

/** Lets a process that this command starts find out that a hook has seen the command. */
export async function noteCommand(ctx: Context, topic: string, input: HookInput, command: string): Promise<void> {
  const letters = lettersOf(command);
  if (!letters) return;
  const latest: NotedCommand = {
    agent: input.agent_id ?? "",
    mode: input.permission_mode,
    at: ctx.now(),
    length: letters.length,
    hash: hashOf(letters),
  };
  // Parallel tool calls run their hooks at the same time.
  using _lock = await acquireMutex(ctx, topic, LOCK_WAIT);
  const others = notedCommands(ctx, topic, input.session_id).filter(
    ({ agent, hash }) => agent !== latest.agent || hash !== latest.hash,
  );
  writeNote(ctx, topic, input.session_id, { commands: [...others, latest] });
}

/** The modes that the session may have started a shell with this command line under. None when that is unknown. */
export function possibleModes(ctx: Context, sessionId: string, shellLine: string): (string | undefined)[] {
  const matching = commandsIn(ctx, TOPIC, sessionId, shellLine);
  return [...new Map(matching.map(({ agent, mode }) => [agent, mode])).values()];
}

/** The noted commands that a shell's command line holds. */
export function commandsIn(ctx: Context, topic: string, sessionId: string, shellLine: string): NotedCommand[] {
  const letters = lettersOf(shellLine);
  return notedCommands(ctx, topic, sessionId).filter((command) => isPartOf(letters, command));
}

function notedCommands(ctx: Context, topic: string, sessionId: string): NotedCommand[] {
  const all = readNote<{ commands?: NotedCommand[] }>(ctx, topic, sessionId)?.commands ?? [];
  return all.filter(({ at }) => !hasElapsed(at, TRUSTED_FOR, ctx.now()));
}

function isPartOf(letters: string, { length, hash }: NotedCommand): boolean {
  for (let start = 0; start + length <= letters.length; start++) {
    if (hashOf(letters.slice(start, start + length)) === hash) return true;
  }
  return false;
}

// The client quotes a command again as it wraps it for the shell, which leaves the letters as they were.
function lettersOf(command: string): string {
  return command.replace(/[^a-z]/gi, "");
}

function hashOf(letters: string): string {
  return shortHash(letters, 16);
}
