// A client spends a refresh token before it saves the next, so a renewal is the moment at which a login can be lost.
// These are the checks before one, and the saving of its result.

import { existsSync } from "node:fs";
import type { HookHandler } from "../../clients/claude/hook-protocol.ts";
import { isRenewalDue } from "../../clients/claude/login.ts";
import { callerProfile, type Profile } from "../../clients/claude/profile.ts";
import { readLogin } from "../../clients/claude/store.ts";
import { type CodexHome, loginFile } from "../../clients/codex/homes.ts";
import type { Context } from "../../core/context.ts";
import { describeError, KitError } from "../../core/errors.ts";
import { quietly } from "../../core/failures.ts";
import { requireRoomForLogin } from "../../core/files.ts";
import { acquireMutex } from "../../core/mutex.ts";
import { SECOND } from "../../core/time.ts";
import { accountId } from "./account.ts";
import { suspendedRenewalError } from "./exclusive.ts";
import { requireOwnMachine } from "./machine.ts";
import { reconcile } from "./reconcile.ts";
import { accountOfProfile, readRoster } from "./roster.ts";
import { hasSeen, readSpare, setAside } from "./spares.ts";

/** Throws if a renewal in this profile would end its login, here or on another machine. */
export async function requireSafeRenewal(ctx: Context, profile: Profile): Promise<void> {
  await requireOwnMachine(ctx);
  // A new client breaks the lock of a suspended one after a minute, and sends the token that that one has spent.
  const suspended = suspendedRenewalError([profile]);
  if (suspended) throw suspended;
  requireRoomForLogin(profile.dir);
}

/** The same for Codex. Overkit never reads its tokens, so a renewal always counts as due. */
export async function requireSafeCodexRenewal(ctx: Context, account: CodexHome): Promise<void> {
  await requireOwnMachine(ctx);
  if (existsSync(loginFile(account))) requireRoomForLogin(account.home);
}

/** Call it before a client starts in the profile. An unsafe renewal stops that if it is due, and else gets a warning. */
export async function checkBeforeStart(ctx: Context, profile: Profile, argv: string[] = []): Promise<void> {
  if (argv.length === 1 && ["-v", "--version"].includes(argv[0] ?? "")) return;
  // The client reports a store that it cannot read.
  const login = await readLogin(ctx, profile).catch(() => undefined);
  // A sign-in is about to hide a logout or to replace a renewed login, so either must be seen first.
  if (!login || argv.includes("auth") || argv.includes("/login")) await quietly(ctx, "launch", () => saveLogin(ctx));
  if (login?.form !== "renewable") return;
  try {
    await requireSafeRenewal(ctx, profile);
  } catch (error) {
    if (isRenewalDue(login, ctx.now()) || !(error instanceof KitError)) throw error;
    await ctx.notice(`⚠ The next renewal of this login is not safe. ${describeError(error)}`);
  }
}

/** Brings the spare of the caller's login up to date, so that a sign-in over that login loses nothing. */
export async function saveLogin(ctx: Context, waitMs = 10 * SECOND): Promise<void> {
  const profile = callerProfile(ctx);
  const login = await readLogin(ctx, profile).catch(() => undefined);
  const mutex = await acquireMutex(ctx, "logins", waitMs);
  mutex?.[Symbol.dispose]();
  if (mutex) return void (await reconcile(ctx));
  // A suspended overkit process holds the mutex, and no spare may be written without it.
  const id = login?.owner ? accountId(login.owner) : accountOfProfile(readRoster(ctx), profile)?.id;
  const spare = id === undefined ? undefined : await readSpare(ctx, id);
  if (spare && login?.form === "renewable" && !hasSeen(spare, login)) await setAside(ctx, login);
}

export const onLoginChanged: HookHandler = async (ctx) => void (await saveLogin(ctx));
