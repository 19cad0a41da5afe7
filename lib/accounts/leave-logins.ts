import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { writeLogin } from "../clients/claude/store.ts";
import { loginFile } from "../clients/codex/homes.ts";
import type { Context } from "../core/context.ts";
import { writeAtomic } from "../core/files.ts";
import { codexAccounts } from "./codex/accounts.ts";
import type { Account } from "./logins/account.ts";
import { exclusively } from "./logins/exclusive.ts";
import { recordMachine } from "./logins/machine.ts";
import { allProfiles, readRoster } from "./logins/roster.ts";
import { settleExclusively } from "./logins/settle.ts";
import { deleteSpare, setAside } from "./logins/spares.ts";
import { allStores, surveyStores } from "./logins/survey.ts";

/**
 * Leaves the copied logins to the machine that they came from: they are set aside here, and nothing is revoked.
 * Returns the accounts that now need a sign-in of their own.
 */
export async function leaveLogins(ctx: Context): Promise<Account[]> {
  const signIns = (): Account[] => readRoster(ctx).accounts.filter(({ kind }) => kind === "login");
  await exclusively(ctx, async (lock) => {
    if (!lock(allProfiles(ctx, readRoster(ctx))) || !(await settleExclusively(ctx, lock))) return undefined;
    const stores = allStores(await surveyStores(ctx, readRoster(ctx)));
    for (const { error } of stores) if (error) throw error;
    const ids = signIns().map(({ id }) => id);
    for (const id of ids) await deleteSpare(ctx, id);
    for (const { profile, login, ownerId = "", identity } of stores) {
      if (!login || !ids.includes(ownerId)) continue;
      if (login.form === "renewable") await setAside(ctx, login, identity);
      await writeLogin(ctx, profile, undefined);
    }
    return true;
  });
  const codex = codexAccounts(ctx).filter(
    (account) => account.login.method !== "apiKey" && existsSync(loginFile(account)),
  );
  for (const account of codex) {
    const kept = join(ctx.paths.data, "set-aside-codex", `${account.name}-${ctx.now()}.json`);
    writeAtomic(kept, readFileSync(loginFile(account)));
    rmSync(loginFile(account));
  }
  // This comes last, so that nothing is renewed after a failure halfway.
  await recordMachine(ctx);
  return [...signIns(), ...codex];
}
