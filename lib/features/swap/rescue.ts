// The fallback, for a turn that a limit or a dead login has ended because no resend saved it: switch, and wake it.
import { type Account, accountName } from "../../accounts/logins/account.ts";
import { poolOf, poolsFor } from "../../accounts/routing/pools.ts";
import { isPinned } from "../../accounts/usage/payer.ts";
import type { HookInput } from "../../clients/claude/hook-protocol.ts";
import { isDriven } from "../../clients/claude/hook-protocol.ts";
import type { Context } from "../../core/context.ts";
import { readSetting } from "../../core/settings.ts";
import { usesKeychain } from "../../os/keychain.ts";
import { notify } from "../../os/notify.ts";
import type { Work } from "./models-in-use.ts";
import { moveOn, SWITCH_WAIT } from "./move-on.ts";
import { awaitRoom } from "./reset.ts";
import { describeRoom, findRefuge } from "./room.ts";
import { KEYCHAIN_REREAD } from "./serving.ts";
import { INSTANT_SWAP } from "./settings.ts";
import { describeStoppage, type Stoppage } from "./stoppage.ts";
import { askUserToContinue, permitWake, postpone, tellModel, wake } from "./wake.ts";

export async function rescue(ctx: Context, input: HookInput, stoppage: Stoppage): Promise<void> {
  if (!mayMove(ctx)) return await advise(ctx, input, stoppage);
  const cause = describeStoppage(stoppage);
  const outcome = await moveOn(ctx, { ...workOf(input), trigger: "cap", waitMs: SWITCH_WAIT });
  if (outcome && !outcome.noRoom) await resume(ctx, input, stoppage, outcome);
  await stoppage.settle?.();
  if (!outcome) return;
  if (outcome.noRoom) {
    const { model, session_id, agent_id } = input;
    const choice = findRefuge(ctx, outcome.live, workOf(input));
    const sessionId = agent_id || isDriven(ctx) ? undefined : session_id;
    const noRoom = choice.account ? outcome.noRoom : choice;
    await awaitRoom(ctx, { noRoom, capped: stoppage.account, cause, model, sessionId });
  } else if (outcome.left) await announceSwap(ctx, { from: outcome.left, to: outcome.live, cause });
}

/** Runs once for each instant swap, after the session that made it is going again. */
export async function announceSwap(ctx: Context, swap: { from: Account; to: Account; cause: string }): Promise<void> {
  await notify(ctx, { title: `Switched from ${accountName(swap.from)} to ${accountName(swap.to)}`, body: swap.cause });
}

/** Whether the user is notified of a stoppage here. Unattended work that is not moved reports to whoever started it. */
export function isAnnounced(ctx: Context, input: HookInput): boolean {
  return mayMove(ctx) || !(input.agent_id || isDriven(ctx));
}

function mayMove(ctx: Context): boolean {
  return !isPinned(ctx) && readSetting(ctx, INSTANT_SWAP);
}

function workOf({ model, session_id, agent_id }: HookInput): Work {
  return { model, sessionId: session_id, isSubagent: Boolean(agent_id) };
}

async function resume(
  ctx: Context,
  { session_id: sessionId, agent_id: subagent }: HookInput,
  { account, cause }: Stoppage,
  { live, liveSince }: { live: Account; liveSince: number },
): Promise<void> {
  if (isDriven(ctx) || live.id === account.id) return;
  const news = `${cause} The session now runs on ${accountName(live)}.`;
  const isSamePool = poolsFor(ctx, account).includes(poolOf(live));
  const verdict = isSamePool ? permitWake(ctx, sessionId, `switch ${liveSince}`) : "exhausted";
  if (subagent) {
    if (verdict === "granted") await tellModel(ctx, sessionId, `${news} A subagent that this stopped can be resumed.`);
    return;
  }
  if (verdict === "granted") return await wake(ctx, sessionId, news);
  if (verdict === "exhausted") return await askUserToContinue(ctx, sessionId, news);
  // It has been woken for this switch before. With a keychain, it may still have had the old login then.
  if (usesKeychain(ctx) && permitWake(ctx, sessionId, `keychain ${liveSince}`) === "granted") {
    postpone(ctx, sessionId, { next: "wake", news, dueAt: liveSince + KEYCHAIN_REREAD });
  } else postpone(ctx, sessionId, { next: "confirm", news, dueAt: ctx.now() + KEYCHAIN_REREAD });
}

async function advise(ctx: Context, input: HookInput, { account, cause, remedy, settle }: Stoppage): Promise<void> {
  await settle?.();
  if (!isAnnounced(ctx, input)) return;
  const body = [cause, remedy, describeRoom(ctx, account, input.model)].filter(Boolean).join(" ");
  await notify(ctx, { title: "Claude has stopped", body });
}
