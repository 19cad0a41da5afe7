// /swap add and /swap relogin. A sign-in outlasts any hook, so a detached worker sees it through.
import { accountName, reloginCommand } from "../../accounts/logins/account.ts";
import { reconcile } from "../../accounts/logins/reconcile.ts";
import { checkNaming } from "../../accounts/logins/registration.ts";
import { resolveForLogin } from "../../accounts/logins/sign-in.ts";
import { requireClaude } from "../../clients/claude/client.ts";
import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { acquireMutex } from "../../core/mutex.ts";
import { startInBackground } from "../../core/subprocess.ts";
import { SECOND } from "../../core/time.ts";
import type { TypedCall, TypedReply } from "../../core/typed-command.ts";
import { within } from "../../core/wait.ts";
import { recentSignIn } from "../../features/swap/sign-in-news.ts";
import { nameAndForce } from "../../features/swap/switch-to.ts";
import { SIGN_IN_MINUTES, SIGN_IN_MUTEX } from "../commands/swap-guard/sign-in.ts";

// Long enough to report a client that fails to start.
const EARLY_END_WAIT = 1.5 * SECOND;

export async function add(ctx: Context, { words }: TypedCall): Promise<TypedReply> {
  const { name } = nameAndForce(words, "/swap add [alias]");
  const { alias } = checkNaming({ alias: name }, (await reconcile(ctx)).accounts);
  const inTerminal = `cswap add --login${alias ? ` --alias ${alias}` : ""}`;
  return await startSignIn(ctx, alias ? [`--alias=${alias}`] : [], "the account to add", inTerminal);
}

export async function relogin(ctx: Context, { words }: TypedCall): Promise<TypedReply> {
  const { name, force } = nameAndForce(words, "/swap relogin <account>");
  if (name === undefined) throw new KitError("UsageError", "Which account?", "Type: /swap relogin <account>");
  const account = await resolveForLogin(ctx, name);
  const args = [`--account=${account.number}`, ...(force ? ["--force"] : [])];
  return await startSignIn(ctx, args, accountName(account), reloginCommand(account));
}

async function startSignIn(ctx: Context, args: string[], who: string, inTerminal: string): Promise<TypedReply> {
  requireClaude(ctx);
  const elsewhere = `Without a browser on this machine, run in a terminal: ${inTerminal}`;
  const turn = await acquireMutex(ctx, SIGN_IN_MUTEX);
  if (!turn) {
    const fix = `Finish it there, or let it lapse, which takes ${SIGN_IN_MINUTES} minutes. ${elsewhere}`;
    throw new KitError("LockError", "Another sign-in is waiting in the browser.", fix);
  }
  turn[Symbol.dispose]();
  const startedAt = ctx.now();
  await within(startInBackground(ctx, "swap-guard", ["sign-in", ...args]).exited, EARLY_END_WAIT);
  const waiting = [
    `Your browser is opening: sign in to ${who} within ${SIGN_IN_MINUTES} minutes. No other login is touched.`,
    "A notification, and /swap, will say how it went.",
    elsewhere,
  ];
  return { answer: recentSignIn(ctx, startedAt) ?? waiting.join("\n") };
}
