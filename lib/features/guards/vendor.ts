// Sending work to another vendor is the user's choice. The skills let a model start subagents and night jobs unasked,
// and an allow rule cannot leave out one flag, so this has Claude Code ask about a command that names Codex.
import * as v from "valibot";
import type { HookInput, HookReply } from "../../clients/claude/hook-protocol.ts";
import type { Context } from "../../core/context.ts";
import { readSetting } from "../../core/settings.ts";
import { ASK_BEFORE_CODEX } from "../../services/runner/settings.ts";

const CommandInput = v.object({ command: v.string() });

const STARTS_WORK = /(?:(?:ccherd|overkit)\s+spawn|(?:overnight|overkit\s+queue)\s+(?:add|followup|retry|trust))\b.*/s;
const STARTS_REVIEW = /swap-guard\s+codex-review\b/;
const CHOICE = /\s--(?:(client|account|model)[=\s]+([^\s;&|)]+)|review(?![\w-]))/g;
const EXPANDED_LATER = /[$`{]/;

const QUESTION =
  "This sends the task and its code to OpenAI, so it needs the user's approval. " +
  `To stop being asked, the user can run: overkit config set ${ASK_BEFORE_CODEX.key} false`;

/** PreToolUse, for the tools that run commands. */
export default async function askBeforeLeaving(ctx: Context, input: HookInput): Promise<HookReply | undefined> {
  if (!v.is(CommandInput, input.tool_input)) return undefined;
  const command = input.tool_input.command.replace(/["'\\]/g, "");
  const isLeaving = STARTS_REVIEW.test(command) || (await choosesOtherClient(STARTS_WORK.exec(command)?.[0] ?? ""));
  return isLeaving && readSetting(ctx, ASK_BEFORE_CODEX) ? { ask: QUESTION } : undefined;
}

async function choosesOtherClient(command: string): Promise<boolean> {
  const choices = [...command.matchAll(CHOICE)];
  if (choices.length === 0) return false;
  const { clientOfModel, isHome, isOtherAccount } = await import("../../services/runner/clients.ts");
  const leaves = ([, flag, value = ""]: string[]): boolean => {
    if (!flag || EXPANDED_LATER.test(value)) return true;
    if (flag === "account") return isOtherAccount(value);
    return !isHome(flag === "model" ? clientOfModel(value) : value.toLowerCase());
  };
  return choices.some(leaves);
}
