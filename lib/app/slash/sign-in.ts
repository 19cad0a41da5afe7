// /swap add and /swap relogin. A sign-in outlasts any hook, so a detached worker waits for it.

import { accountHandle, accountName, reloginCommand } from "../../accounts/logins/account.ts";
import { reconcile } from "../../accounts/logins/reconcile.ts";
import { checkNaming } from "../../accounts/logins/registration.ts";
import { finishSignIn, relogin, resolveForLogin, signIn } from "../../accounts/logins/sign-in.ts";
import { requireClaude } from "../../clients/claude/client.ts";
import type { Context } from "../../core/context.ts";
import { describeError, KitError } from "../../core/errors.ts";
import { redactSecrets } from "../../core/failures.ts";
import { acquireMutex } from "../../core/mutex.ts";
import { readNote, writeNote } from "../../core/notes.ts";
import { HOUR, hasElapsed, MINUTE, SECOND } from "../../core/time.ts";
import type { TypedCall, TypedReply } from "../../core/typed-command.ts";
import { within } from "../../core/wait.ts";
import { startWorker } from "../../core/workers.ts";
import { nameAndForce } from "../../features/swap/manual-switch.ts";
import { notify } from "../../os/notify.ts";

/** Without `account`, the login is added as a new one. `force` keeps a login that turns out to be another account's. */
type SignInRequest = { account?: string; alias?: string; force?: boolean };

const SIGN_IN_MUTEX = "sign-in";
const SIGN_IN_MINUTES = 5;
// This is long enough to notice a client that fails to start.
const EARLY_END_WAIT = 1.5 * SECOND;

export async function add(ctx: Context, { words }: TypedCall): Promise<TypedReply> {
  const { name } = nameAndForce(words, "/swap add [alias]");
  const { alias } = checkNaming({ alias: name }, (await reconcile(ctx)).accounts);
  const inTerminal = `cswap add --login${alias ? ` --alias ${alias}` : ""}`;
  return await startSignIn(ctx, { alias }, "the account to add", inTerminal);
}

export async function signInAgain(ctx: Context, { words }: TypedCall): Promise<TypedReply> {
  const { name, force } = nameAndForce(words, "/swap relogin <account>");
  if (name === undefined) throw new KitError("UsageError", "Which account?", "Type: /swap relogin <account>");
  const account = await resolveForLogin(ctx, name);
  const request = { account: String(account.number), force };
  return await startSignIn(ctx, request, accountName(account), reloginCommand(account));
}

async function startSignIn(ctx: Context, request: SignInRequest, who: string, inTerminal: string): Promise<TypedReply> {
  requireClaude(ctx);
  const elsewhere = `Without a browser on this machine, run in a terminal: ${inTerminal}`;
  const lock = await acquireMutex(ctx, SIGN_IN_MUTEX);
  if (!lock) {
    const fix = `Finish it there, or let it lapse, which takes ${SIGN_IN_MINUTES} minutes. ${elsewhere}`;
    throw new KitError("LockError", "Another sign-in is waiting in the browser.", fix);
  }
  lock[Symbol.dispose]();
  const startedAt = ctx.now();
  await within(startWorker(ctx, "swap-guard", "sign-in", [request]).exited, EARLY_END_WAIT);
  const waiting = [
    `Your browser is opening: sign in to ${who} within ${SIGN_IN_MINUTES} minutes. No other login is touched.`,
    "A notification, and /swap, will say how it went.",
    elsewhere,
  ];
  return { answer: recentSignIn(ctx, startedAt) ?? waiting.join("\n") };
}

/** The worker that waits for the browser, and reports the result in a notification. */
export async function completeSignIn(ctx: Context, request: SignInRequest): Promise<void> {
  using lock = await acquireMutex(ctx, SIGN_IN_MUTEX);
  if (!lock) return;
  // The signal is passed on to the client, which would otherwise wait for the browser for ever.
  using _deadline = setTimeout(() => process.kill(ctx.pid, "SIGTERM"), SIGN_IN_MINUTES * MINUTE);
  const body = await attempt(ctx, request).catch((error) => redactSecrets(describeError(error)));
  // /swap shows this too, for a user who has no desktop notifications.
  writeNote(ctx, "sign-in", "last", { text: body, at: ctx.now() });
  await notify(ctx, { title: "Claude sign-in", body });
}

async function attempt(ctx: Context, request: SignInRequest): Promise<string> {
  if (request.account === undefined)
    return await finishSignIn(ctx, await signIn(ctx, { naming: { alias: request.alias } }));
  const account = await resolveForLogin(ctx, request.account);
  return await relogin(ctx, account, async (mismatch) => {
    const fix = `To keep such a login as an account of its own, type: /swap relogin ${accountHandle(account)} force`;
    if (!request.force) throw new KitError("CredentialError", `${mismatch} It was discarded.`, fix);
  });
}

export function recentSignIn(ctx: Context, since = 0): string | undefined {
  const outcome = readNote<{ text: string; at: number }>(ctx, "sign-in", "last");
  return outcome && outcome.at >= since && !hasElapsed(outcome.at, HOUR, ctx.now()) ? outcome.text : undefined;
}
