// Which client the words of a command line mean. Hooks load this, so it does not import the drivers.

import type { Client } from "../../accounts/logins/account.ts";

export type TypedChoice = { client?: string; account?: string; model?: string; review?: boolean };

export const CODEX_PREFIX = /^codex:/i;

export function isCodexAccount(typed: string | undefined): boolean {
  return CODEX_PREFIX.test(typed ?? "");
}

export function clientOfModel(model: string): Client | undefined {
  if (/claude|^(fable|opus|sonnet|haiku)/i.test(model)) return "claude";
  return /^(gpt|codex|o\d)/i.test(model) ? "codex" : undefined;
}

/** Whether these options can send work to OpenAI. */
export function choosesCodex({ client = "", account, model = "", review = false }: TypedChoice): boolean {
  return review || /codex|any/i.test(client) || isCodexAccount(account) || clientOfModel(model.trim()) === "codex";
}
