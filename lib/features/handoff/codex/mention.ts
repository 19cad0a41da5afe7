// The handoff skills, as a prompt names them.

import type { CodexHookInput } from "../../../clients/codex/hook-protocol.ts";
import type { Context } from "../../../core/context.ts";
import { readNote, writeNote } from "../../../core/notes.ts";
import type { Client } from "../store.ts";

export type Mention = {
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

export function findMention(prompt: string): Mention | undefined {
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

// The model's shell cannot write outside the project, so the model prints the package and the Stop hook saves it. That
// happens only in a turn in which the user asked for one.

/** A thread that has a rollout, which an ephemeral run lacks. */
export type Call = CodexHookInput & { transcript_path: string };

type Awaited = { turn?: string; client: Client };

export function awaitPackage(ctx: Context, call: Call, client: Client): void {
  writeNote(ctx, "codex-handoff", call.session_id, { turn: call.turn_id, client } satisfies Awaited);
}

/** The client that this turn's package is for, if one was asked for. */
export function awaitedFor(ctx: Context, call: Call): Client | undefined {
  const awaited = readNote<Awaited>(ctx, "codex-handoff", call.session_id);
  return awaited && awaited.turn === call.turn_id ? awaited.client : undefined;
}
