// Finds a handoff skill in a Codex prompt, and remembers the turn in which the user asked for a package.

import type { Client } from "../../../accounts/logins/account.ts";
import type { CodexHookInput } from "../../../clients/codex/hook-protocol.ts";
import type { Context } from "../../../core/context.ts";
import { readNote, writeNote } from "../../../core/notes.ts";

export type SkillMention = {
  action: "save" | "plain" | "restore" | "status" | "cancel";
  /** Whose next session the package is for. */
  client: Client;
  number?: string;
  /** The prompt holds nothing else, so answering it with no model loses nothing. */
  isAlone: boolean;
};

// A word after the skill counts only at the end of the prompt: "$handoff restore the database first" is a sentence.
const MENTION =
  /(?<![\w$\\])\$handoff(?:-(claude|status|cancel))?(?![\w-])(?: +((?i:plain|restore|status|cancel|claude))(?: +(\d+))?$)?/;

export function findMention(prompt: string): SkillMention | undefined {
  // Codex's desktop and editor clients send a chosen skill as a link to its file.
  const text = prompt.replace(/\[(\$[\w-]+)\]\([^)\n]{0,1000}\)/g, "$1").trim();
  const [whole, suffix, word, number] = MENTION.exec(text)?.map((part) => part?.toLowerCase()) ?? [];
  if (!whole) return undefined;
  const words = [suffix, word];
  return {
    action: (["status", "cancel", "restore", "plain"] as const).find((action) => words.includes(action)) ?? "save",
    client: words.includes("claude") ? "claude" : "codex",
    number,
    isAlone: whole.length === text.length,
  };
}

/** A hook's input from a thread that has a transcript. An ephemeral run has none. */
export type ThreadInput = CodexHookInput & { transcript_path: string };

type PendingMention = { turn?: string; client: Client };

/**
 * The model's shell cannot write outside the project, so the model prints the package and the Stop hook saves it. The
 * hook does so only in a turn that is recorded here.
 */
export function awaitPackage(ctx: Context, input: ThreadInput, client: Client): void {
  writeNote(ctx, "codex-handoff", input.session_id, { turn: input.turn_id, client } satisfies PendingMention);
}

/** The client that this turn's package is for, if one was asked for. */
export function awaitedFor(ctx: Context, input: ThreadInput): Client | undefined {
  const awaited = readNote<PendingMention>(ctx, "codex-handoff", input.session_id);
  return awaited && awaited.turn === input.turn_id ? awaited.client : undefined;
}
