// The hook's half of $handoff, $handoff-claude, $handoff-status and $handoff-cancel.

import { codexAccountsWithRoom, useCommand } from "../../../accounts/codex/accounts.ts";
import { isCapped, readMeter, recordBucket } from "../../../accounts/codex/meter.ts";
import packageRequest from "../../../assets/codex/package-request.md" with { type: "text" };
import { callerAccount } from "../../../clients/codex/homes.ts";
import type { CodexHookReply } from "../../../clients/codex/hook-protocol.ts";
import { type RolloutTail, readCodexConversation } from "../../../clients/codex/rollout.ts";
import type { Context } from "../../../core/context.ts";
import { describeError, KitError } from "../../../core/errors.ts";
import { inThousands } from "../../../core/text.ts";
import { plainPackage, withFacts } from "../contents.ts";
import { cancel, describeStatus, numberedHandoff } from "../manage.ts";
import { checkPackage, type Package } from "../package.ts";
import { type Client, loadedBy, restorePackage, savePackage } from "../store.ts";
import { awaitPackage, type Call, findMention, type Mention } from "./mention.ts";

export async function serveMention(
  ctx: Context,
  call: Call,
  mention: Mention,
  tail: RolloutTail,
): Promise<CodexHookReply> {
  const isStuck = tail.failure === "unreadable-history" || isAtLimit(ctx, tail);
  if (mention.action === "save" && !isStuck) {
    awaitPackage(ctx, call, mention.client);
    // The format is not left to the skill, which Codex does not load when a project has one of the same name.
    return { context: packageRequest };
  }
  const answer = await Promise.try(() => act(ctx, call, mention, tail)).catch(describeError);
  if (mention.isAlone || isStuck) return { block: answer };
  return { message: answer, context: `overkit has already dealt with that skill, and told the user:\n${answer}` };
}

/** The ways on from an account that is at its limit. Nothing once the limit has reset. */
export function describeLimit(ctx: Context, tail: RolloutTail): string | undefined {
  if (!isAtLimit(ctx, tail)) return undefined;
  const [other] = codexAccountsWithRoom(ctx);
  const inCodex = other ? ` For another Codex account, type $handoff, quit, and run: ${useCommand(other)}` : "";
  return `This account is at its limit. $handoff-claude carries the work to Claude Code.${inCodex}`;
}

// A refused turn has no Stop hook, so the meter learns of it here.
function isAtLimit(ctx: Context, { failure, bucket }: RolloutTail): boolean {
  if (failure !== "limit") return false;
  const account = callerAccount(ctx);
  if (bucket) recordBucket(ctx, account, bucket);
  return isCapped(readMeter(ctx, account), ctx.now());
}

function act(ctx: Context, call: Call, mention: Mention, { fill }: RolloutTail): string | Promise<string> {
  if (mention.action === "cancel") return cancel(ctx, { folder: call.cwd, sessionId: call.session_id });
  if (mention.action === "restore") return restore(ctx, call, mention);
  if (mention.action !== "status") return savePlain(ctx, call, mention.client);
  const left = fill?.percent === undefined ? "" : `, ${100 - fill.percent}% left`;
  const size = fill ? `Context: ${inThousands(fill.tokens)} tokens${left}\n` : "";
  return `${size}${describeStatus(ctx, { folder: call.cwd })}`;
}

function restore(ctx: Context, call: Call, { client, number = "1" }: Mention): string {
  const chosen = numberedHandoff(ctx, { folder: call.cwd }, number);
  if (!chosen) {
    const fix = "See them with: swap-guard handoff history";
    throw new KitError("ValidationError", `There is no handoff ${number} in this folder.`, fix);
  }
  if (chosen.state === "pending" && chosen.holders.length > 0) {
    const fix = "Type /handoff codex there, or /handoff cancel.";
    throw new KitError("ValidationError", `"${chosen.goal}" is kept for a Claude Code session.`, fix);
  }
  const { goal } = restorePackage(ctx, chosen, { client, heldFor: call.session_id, holders: [] });
  return `Restored "${goal}". ${HOW_TO_GO_ON[client]}`;
}

// A Codex thread hands off, to Codex or to Claude Code.

export const HOW_TO_GO_ON: Record<Client, string> = {
  codex: "Within 10 minutes, type /new, or start `codex` in this folder on any account, and send a prompt.",
  claude: "Within 10 minutes, start `claude` in this folder.",
};

/** Saves the package in the model's last message. One that falls short goes back to the model, once. */
export async function saveReply(ctx: Context, call: Call, client: Client): Promise<CodexHookReply> {
  const plainly = `For a package built with no model, type: $handoff${client === "claude" ? "-claude" : ""} plain`;
  const text = packageIn(call.last_assistant_message ?? "");
  if (text === undefined) return { message: `That reply holds no handoff package, so nothing was saved. ${plainly}` };
  let content: Package;
  try {
    content = checkPackage(text);
  } catch (error) {
    if (call.stop_hook_active) return { message: `${describeError(error)} ${plainly}` };
    return { block: `${describeError(error)} Reply with the whole package again.` };
  }
  return { message: await save(ctx, call, client, content).catch((error) => `Not saved: ${describeError(error)}`) };
}

export async function savePlain(ctx: Context, call: Call, client: Client): Promise<string> {
  const story = readCodexConversation(call.transcript_path);
  const requests = story.requests.filter((request) => !findMention(request)?.isAlone);
  const content = plainPackage({ ...story, requests, openTasks: [] }, loadedBy(ctx, call.session_id)?.goal);
  return `Built a plain package from the conversation, with no model.\n${await save(ctx, call, client, content)}`;
}

async function save(ctx: Context, call: Call, client: Client, content: Package): Promise<string> {
  const { cwd: folder, session_id: sessionId, transcript_path: transcript } = call;
  const source = { folder, sessionId, transcript, account: `Codex, ${callerAccount(ctx).name}` };
  // No process holds it: under Codex's daemon, a hook cannot tell which terminal it serves.
  const address = { folder, client, from: sessionId, holders: [] };
  const { goal } = savePackage(ctx, await withFacts(ctx, content, source), address);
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
