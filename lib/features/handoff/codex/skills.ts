// What the hooks do for $handoff, $handoff-claude, $handoff-status and $handoff-cancel.

import { codexAccountsWithRoom } from "../../../accounts/codex/accounts.ts";
import { recordTurn } from "../../../accounts/codex/refresh.ts";
import type { Client } from "../../../accounts/logins/account.ts";
import { isCapped } from "../../../accounts/usage/usage.ts";
import packageRequest from "../../../assets/codex/package-request.md" with { type: "text" };
import { type CodexHome, callerAccount } from "../../../clients/codex/homes.ts";
import type { CodexHookReply } from "../../../clients/codex/hook-protocol.ts";
import { type RolloutTail, readCodexConversation } from "../../../clients/codex/rollout.ts";
import type { Context } from "../../../core/context.ts";
import { describeError, KitError } from "../../../core/errors.ts";
import { inThousands, joined, oneLine, shellQuote } from "../../../core/text.ts";
import { inheritedPackage, plainPackage, saveWithFacts } from "../contents.ts";
import { cancel, describeStatus, numberedHandoff } from "../manage.ts";
import { checkPackage, type Package } from "../package.ts";
import { restorePackage } from "../store.ts";
import { awaitPackage, findMention, type SkillMention, type ThreadInput } from "./mention.ts";

/** `home` is the thread's account, if that is not the caller's. */
type ThreadAddress = Pick<ThreadInput, "cwd" | "session_id" | "transcript_path"> & { home?: CodexHome };

const HOW_TO_GO_ON: Record<Client, string> = {
  codex: "Within 10 minutes, type /new, or start `codex` in this folder on any account, and send a prompt.",
  claude: "Within 10 minutes, start `claude` in this folder.",
};

export async function runSkill(
  ctx: Context,
  input: ThreadInput,
  mention: SkillMention,
  tail: RolloutTail,
): Promise<CodexHookReply> {
  const isStuck = tail.failure === "unreadable-history" || isAtLimit(ctx, tail);
  if (mention.action === "save" && !isStuck) {
    awaitPackage(ctx, input, mention.client);
    // The format is not left to the skill, which Codex does not load when a project has one of the same name.
    return { context: packageRequest };
  }
  const answer = await runAction(ctx, input, mention, tail).catch(describeError);
  if (mention.isAlone || isStuck) return { block: answer };
  return { message: answer, context: `overkit has already dealt with that skill, and told the user:\n${answer}` };
}

/** Tells the user how to continue from an account that is at its limit. */
export function describeNextSteps(ctx: Context): string {
  const other = codexAccountsWithRoom(ctx).find(({ home }) => home !== callerAccount(ctx).home);
  const name = other && oneLine(other.name);
  const inCodex = name && `${name} has room. To go on there, quit and run: codex-swap continue ${shellQuote(name)}`;
  return joined("\n", ["This account is at its limit. $handoff-claude carries the work to Claude Code.", inCodex]);
}

// A refused turn has no Stop hook, so the meter learns of it here.
export function isAtLimit(ctx: Context, tail: RolloutTail): boolean {
  return tail.failure === "limit" && isCapped(recordTurn(ctx, callerAccount(ctx), tail), { now: ctx.now() });
}

async function runAction(ctx: Context, input: ThreadInput, mention: SkillMention, tail: RolloutTail): Promise<string> {
  const { fill } = tail;
  if (mention.action === "cancel") return cancel(ctx, { folder: input.cwd, sessionId: input.session_id });
  if (mention.action === "restore") return restore(ctx, input, mention);
  if (mention.action !== "status") return await savePlain(ctx, input, mention.client);
  const left = fill?.percent === undefined ? "" : `, ${100 - fill.percent}% left`;
  const size = fill ? `Context: ${inThousands(fill.tokens)} tokens${left}\n` : "";
  return `${size}${describeStatus(ctx, { folder: input.cwd })}`;
}

function restore(ctx: Context, input: ThreadInput, { client, number }: SkillMention): string {
  const chosen = numberedHandoff(ctx, { folder: input.cwd }, number);
  if (chosen.state === "pending" && chosen.holders.length > 0) {
    const fix = "Type /handoff codex there, or /handoff cancel.";
    throw new KitError("ValidationError", `"${chosen.goal}" is kept for a Claude Code session.`, fix);
  }
  const { goal } = restorePackage(ctx, chosen, { client, heldFor: input.session_id, holders: [] });
  return `Restored "${goal}". ${HOW_TO_GO_ON[client]}`;
}

/** Saves the package in the model's last message. If the package is invalid, the model gets one chance to fix it. */
export async function saveReply(ctx: Context, input: ThreadInput, client: Client): Promise<CodexHookReply> {
  const plainly = `For a package built with no model, type: $handoff${client === "claude" ? "-claude" : ""} plain`;
  const text = packageIn(input.last_assistant_message ?? "");
  if (text === undefined) return { message: `That reply holds no handoff package, so nothing was saved. ${plainly}` };
  let content: Package;
  try {
    content = checkPackage(text);
  } catch (error) {
    if (input.stop_hook_active) return { message: `${describeError(error)} ${plainly}` };
    return { block: `${describeError(error)} Reply with the whole package again.` };
  }
  return { message: await save(ctx, input, client, content).catch((error) => `Not saved: ${describeError(error)}`) };
}

export async function savePlain(ctx: Context, input: ThreadAddress, client: Client): Promise<string> {
  const conversation = readCodexConversation(input.transcript_path);
  const requests = conversation.requests.filter((request) => !findMention(request)?.isAlone);
  const content = plainPackage({ ...conversation, requests }, inheritedPackage(ctx, input.session_id));
  return `Built a plain package from the conversation, with no model.\n${await save(ctx, input, client, content)}`;
}

async function save(ctx: Context, input: ThreadAddress, client: Client, content: Package): Promise<string> {
  const { cwd: folder, session_id: from, transcript_path: transcript, home = callerAccount(ctx) } = input;
  const account = `Codex, ${home.name}`;
  // No process holds the package, because under Codex's daemon a hook cannot tell which terminal it serves.
  const { goal } = await saveWithFacts(ctx, content, { folder, client, from, holders: [], transcript, account });
  return `Saved the handoff "${goal}". ${HOW_TO_GO_ON[client]}`;
}

// A model may put a sentence before the package, or a code fence around it.
function packageIn(reply: string): string | undefined {
  const start = reply.search(/^# +Handoff\b/im);
  if (start < 0) return undefined;
  const fence = /^(`{3,})\w*\s*$/.exec(reply.slice(0, start).trimEnd().split("\n").at(-1) ?? "")?.[1];
  const end = fence ? reply.lastIndexOf(`\n${fence}`) : -1;
  return reply.slice(start, end > start ? end : undefined);
}
