// Finds an account for a request that the function hook is holding, at once or after a wait.
import { type Account, accountHandle, accountName } from "../../accounts/logins/account.ts";
import type { Cause } from "../../accounts/logins/moves.ts";
import { reconcile } from "../../accounts/logins/reconcile.ts";
import { isPinned } from "../../accounts/usage/payer.ts";
import type { Answer, FailedRequest } from "../../clients/claude/function-hooks.ts";
import { isDriven } from "../../clients/claude/hook-protocol.ts";
import type { Context } from "../../core/context.ts";
import { readSetting } from "../../core/settings.ts";
import { formatUpcoming, MINUTE, SECOND } from "../../core/time.ts";
import { followProject } from "../projects/follow.ts";
import { moveOn, SWITCH_WAIT } from "./move-on.ts";
import { noteNoRoom, resumesAfterReset } from "./reset.ts";
import { describeRoom, findRoom, knownObstacle } from "./room.ts";
import { MAX_WAIT_MINUTES } from "./settings.ts";
import { describeStoppage, type Stoppage } from "./stoppage.ts";

/** `left` is set for the one session that made the move, and `move` is the same for all that share it. */
export type Place = { account: Account; left?: Account; move?: string; configDir?: string; noRoom?: undefined };

export type Full = { noRoom: true; freesFirst?: { account: Account; freesAt: number } };

// The user may switch, unblock or add an account meanwhile, and timers stand still while the machine sleeps.
const LOOK_EVERY = 2 * SECOND;
// A request that beats the server's clock to the reset would block the account for minutes more.
const RESET_MARGIN = 3 * SECOND;

export function answer(ctx: Context, reply: Answer): Promise<void> {
  return ctx.print(JSON.stringify(reply));
}

/** Moves whatever the session may move: the default profile, its `auto` project, or nothing if it is pinned by name. */
export async function findPlace(
  ctx: Context,
  { model, sessionId, agentId, mayMove }: FailedRequest,
  stopped: Account,
  trigger: Cause["trigger"],
): Promise<Place | Full | undefined> {
  if (!isPinned(ctx)) {
    const work = { model, sessionId, isSubagent: agentId !== undefined };
    const outcome = await moveOn(ctx, { ...work, trigger, waitMs: SWITCH_WAIT });
    if (outcome?.noRoom) return { noRoom: true, freesFirst: outcome.noRoom.freesFirst };
    const move = outcome?.live.id === stopped.id ? undefined : String(outcome?.liveSince);
    return outcome && { account: outcome.live, left: outcome.left, move };
  }
  const account = (await reconcile(ctx)).accounts.find(({ id }) => id === stopped.id);
  if (!account) return undefined;
  const obstacle = knownObstacle(ctx, account, model);
  if (!obstacle) return { account };
  const project = mayMove && (await followProject(ctx, account, { model, sessionId }));
  if (project) return project;
  return { noRoom: true, freesFirst: obstacle.freesAt ? { account, freesAt: obstacle.freesAt } : undefined };
}

/** Waits for as long as an account is due to free up in time. Nothing if none is, or the session does not wait. */
export async function waitForPlace(
  ctx: Context,
  request: FailedRequest,
  stoppage: Stoppage,
): Promise<Place | undefined> {
  if (isDriven(ctx) || request.autoContinue === false || !resumesAfterReset(ctx)) return undefined;
  await stoppage.settle?.();
  const deadline = request.firstSentAt + readSetting(ctx, MAX_WAIT_MINUTES) * MINUTE;
  let found = await findPlace(ctx, request, stoppage.account, "cap");
  let shown: string | undefined;
  while (found?.noRoom) {
    const { freesFirst } = found;
    if (!freesFirst || freesFirst.freesAt > deadline) return undefined;
    if (stoppage.isResetUnknown && freesFirst.account.id === stoppage.account.id) return undefined;
    const waiting = describeWait(ctx, request, stoppage, freesFirst);
    if (waiting !== shown) await answer(ctx, { waiting });
    if (!shown && !isPinned(ctx)) {
      const body = `${describeStoppage(stoppage)} ${describeRoom(ctx, stoppage.account, request.model)}`;
      await noteNoRoom(
        ctx,
        { model: request.model, freesAt: freesFirst.freesAt },
        { title: "Claude is waiting", body },
      );
    }
    shown = waiting;
    const left = freesFirst.freesAt - ctx.now();
    await Bun.sleep(left > 2 * LOOK_EVERY ? LOOK_EVERY : Math.max(0, left) + RESET_MARGIN);
    // The machine may have slept through the reset, and the user no longer expects the work to go on.
    if (ctx.now() > deadline + MINUTE) return undefined;
    await reconcile(ctx);
    found = await findPlace(ctx, request, stoppage.account, "reset");
  }
  return found;
}

function describeWait(
  ctx: Context,
  { model }: FailedRequest,
  stoppage: Stoppage,
  { account, freesAt }: NonNullable<Full["freesFirst"]>,
): string {
  const wait = `Waiting for ${accountName(account)} until ${formatUpcoming(freesAt, ctx.now())}. Esc stops.`;
  const other = isPinned(ctx) ? findRoom(ctx, stoppage.account, model).account : undefined;
  return [stoppage.cause, wait, other && `Then /swap ${accountHandle(other)} moves this session.`]
    .filter(Boolean)
    .join(" ");
}
