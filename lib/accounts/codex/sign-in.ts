import { existsSync } from "node:fs";
import { codexEnvironment, findCodex, hasDaemon, requireCodex, stopDaemon } from "../../clients/codex/client.ts";
import { usesKeyring } from "../../clients/codex/definitions.ts";
import { type CodexHome, linkCodexHome, loginFile } from "../../clients/codex/homes.ts";
import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { makePrivateFolder } from "../../core/files.ts";
import { isDeclined } from "../../core/input.ts";
import { run, runAttached } from "../../core/subprocess.ts";
import { oneLine } from "../../core/text.ts";
import { MINUTE } from "../../core/time.ts";
import { type Account, loginState, reloginCommand } from "../logins/account.ts";
import { lockAccount } from "../usage/refresh.ts";
import { codexAccountAt, codexAccounts, describeDuplicate, forgetCodexLogin, useCommand } from "./accounts.ts";
import { refreshCodexUsage } from "./refresh.ts";

/** Runs `codex login` in the account's own home. `flags` are that command's. */
export async function signIn(ctx: Context, account: CodexHome, flags: string[], isAgreed = false): Promise<number> {
  const codex = requireCodex(ctx);
  const costs = isAgreed ? [] : await costsOfSigningIn(ctx, account);
  if (await isDeclined(ctx, `${costs.join(" ")} Go on?`, costs.length === 0)) return 1;
  const code = await replaceLogin(ctx, account, [codex, "login", ...flags]);
  const found = await probed(ctx, account);
  const name = oneLine(account.name);
  const hasLogin = loginState(found, ctx.now()) === "ok";
  if (code !== 0 || !hasLogin) {
    const message = `The sign-in to ${name} did not finish${hasLogin ? "" : ", and it is signed out"}.`;
    throw new KitError("CredentialError", message, `Try again with: ${reloginCommand(found)}`);
  }
  await ctx.print(`Signed in to ${name}${identityIn(found)}. To make it the active account: ${useCommand(account)}`);
  const duplicate = describeDuplicate(found, codexAccounts(ctx));
  if (duplicate) await ctx.notice(duplicate);
  return 0;
}

/** Stops the account's daemon, and keeps probes away from its login until the result is disposed. */
export async function lockLogin(ctx: Context, account: CodexHome): Promise<Disposable> {
  await stopDaemon(ctx, account);
  const lock = await lockAccount(ctx, codexAccountAt(ctx, account).id);
  if (lock) return lock;
  throw new KitError("LockError", `Another command is using the login of ${account.name}.`, "Try again when it ends.");
}

/** A login in the keyring would outlive its home, and return with the next account of the same name. */
export async function leaveKeyring(ctx: Context, account: CodexHome): Promise<void> {
  if (!usesKeyring(account) || existsSync(loginFile(account)) || !findCodex(ctx)) return;
  const options = { env: codexEnvironment(ctx, account), timeoutMs: MINUTE };
  const { code, stderr } = await run(ctx, [requireCodex(ctx), "logout"], options);
  if (code === 0) return;
  const message = `Codex could not delete the login of ${account.name} from the keyring (${stderr.trim().slice(-300)}).`;
  throw new KitError("CredentialError", oneLine(message), "Unlock the keyring, or pass --force to leave it there.");
}

// Codex 0.177.4 revokes the old login before it asks for the new one, so a sign-in that is given up leaves neither.
async function costsOfSigningIn(ctx: Context, account: CodexHome): Promise<string[]> {
  const found = await probed(ctx, account);
  const name = oneLine(account.name);
  return [
    loginState(found, ctx.now()) === "ok" &&
      `${name} is signed in${identityIn(found)}. Codex ends that login first, even if you then cancel.`,
    (await hasDaemon(ctx, account)) && `Signing in stops the background server of ${name}, and any session open on it.`,
  ].filter((cost) => cost !== false);
}

async function replaceLogin(ctx: Context, account: CodexHome, command: string[]): Promise<number> {
  using _lock = await lockLogin(ctx, account);
  makePrivateFolder(account.home);
  await linkCodexHome(ctx, account);
  const code = await runAttached(ctx, command, { env: { ...ctx.env, CODEX_HOME: account.home } });
  forgetCodexLogin(ctx, account);
  return code;
}

async function probed(ctx: Context, home: CodexHome): Promise<Account> {
  await refreshCodexUsage(ctx, [codexAccountAt(ctx, home)]);
  return codexAccountAt(ctx, home);
}

function identityIn({ email }: Account): string {
  return email && ` as ${oneLine(email)}`;
}
