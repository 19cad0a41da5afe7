import { hasDaemon, requireCodex, stopDaemon } from "../../clients/codex/client.ts";
import { type CodexHome, codexHomes, linkCodexHome } from "../../clients/codex/homes.ts";
import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { makePrivateFolder } from "../../core/files.ts";
import { confirm } from "../../core/input.ts";
import { runAttached } from "../../core/subprocess.ts";
import { oneLine, shellQuote } from "../../core/text.ts";
import { describeTwin, useCommand } from "./accounts.ts";
import { isSignedIn, type Meter, readMeter, writeMeter } from "./meter.ts";
import { refreshMeters, takeTurn } from "./refresh.ts";

/** Runs `codex login` in the account's own home. `flags` are that command's. */
export async function signIn(ctx: Context, account: CodexHome, flags: string[], isAgreed = false): Promise<number> {
  const codex = requireCodex(ctx);
  const costs = isAgreed ? [] : await costsOfSigningIn(ctx, account);
  if (costs.length > 0 && !(await confirm(ctx, `${costs.join(" ")} Go on?`, "--yes"))) {
    await ctx.notice("Nothing was changed.");
    return 1;
  }
  const code = await replaceLogin(ctx, account, [codex, "login", ...flags]);
  await refreshMeters(ctx, [account]);
  const meter = readMeter(ctx, account);
  const name = oneLine(account.name);
  const hasLogin = isSignedIn(account, meter);
  if (code !== 0 || !hasLogin) {
    const message = `The sign-in to ${name} did not finish${hasLogin ? "" : ", and it is signed out"}.`;
    throw new KitError("CredentialError", message, `Try again with: codex-swap login ${shellQuote(name)}`);
  }
  await ctx.print(`Signed in to ${name}${identityIn(meter)}. To make it the active account: ${useCommand(account)}`);
  const twin = describeTwin(ctx, account, codexHomes(ctx));
  if (twin) await ctx.notice(twin);
  return 0;
}

/** Until disposed, no daemon or probe holds the account's old login. */
export async function quiesce(ctx: Context, account: CodexHome): Promise<Disposable> {
  await stopDaemon(ctx, account);
  const turn = await takeTurn(ctx, account);
  if (turn) return turn;
  throw new KitError("LockError", `Another command is using the login of ${account.name}.`, "Try again when it ends.");
}

// Codex 0.177.4 revokes the old login before it asks for the new one, so a sign-in that is given up leaves neither.
async function costsOfSigningIn(ctx: Context, account: CodexHome): Promise<string[]> {
  await refreshMeters(ctx, [account]);
  const meter = readMeter(ctx, account);
  const name = oneLine(account.name);
  return [
    isSignedIn(account, meter) &&
      `${name} is signed in${identityIn(meter)}. Codex ends that login first, even if you then cancel.`,
    (await hasDaemon(ctx, account)) && `Signing in stops the background server of ${name}, and any session open on it.`,
  ].filter((cost) => cost !== false);
}

async function replaceLogin(ctx: Context, account: CodexHome, command: string[]): Promise<number> {
  using _turn = await quiesce(ctx, account);
  makePrivateFolder(account.home);
  linkCodexHome(ctx, account);
  const code = await runAttached(ctx, command, { env: { ...ctx.env, CODEX_HOME: account.home } });
  writeMeter(ctx, account, { buckets: [], since: ctx.now() });
  return code;
}

function identityIn({ login }: Meter): string {
  return login?.state === "ok" && login.email ? ` as ${oneLine(login.email)}` : "";
}
