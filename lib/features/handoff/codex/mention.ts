// The handoff skills, as a prompt names them.
import type { Client } from "../succession.ts";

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
