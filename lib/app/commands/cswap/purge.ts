import { rmSync } from "node:fs";
import { join } from "node:path";
import { accountName } from "../../../accounts/logins/account.ts";
import { reconcile } from "../../../accounts/logins/reconcile.ts";
import { setAsideProfiles } from "../../../accounts/logins/spares.ts";
import { inTransaction } from "../../../accounts/logins/state.ts";
import { removeAccount, requireNoPinnedSession } from "../../../accounts/remove.ts";
import { deleteProfile } from "../../../clients/claude/store.ts";
import { defineCommand, YES_FLAG } from "../../../core/command.ts";
import { listFolder } from "../../../core/files.ts";
import { confirm } from "../../../core/input.ts";
import { plural } from "../../../core/text.ts";
import { readMappings, writeMapping } from "../../../features/projects/mappings.ts";
import { lostMappings } from "../../../features/projects/status.ts";
import { backupsFolder, LOGINS_BACKUP } from "../../migrate/steps.ts";

export default defineCommand({
  summary: "Forget every Claude account, and delete overkit's copies of their logins",
  examples: ["cswap purge", "cswap purge --yes"],
  args: YES_FLAG,
  async run(ctx, { args }) {
    const { accounts, live } = await reconcile(ctx);
    for (const account of accounts) await requireNoPinnedSession(ctx, account);
    const projects = Object.keys(readMappings(ctx));
    const parked = accounts.filter((account) => account !== live && !account.adopted).map(accountName);
    await ctx.notice(
      `This forgets ${plural(accounts.length, "account")} and ${plural(projects.length, "mapping")}, and deletes the history of their limits and the logins that were set aside or backed up.`,
    );
    for (const loss of lostMappings(ctx)) await ctx.notice(loss);
    if (parked.length > 0) await ctx.notice(`It deletes the only copy of these logins: ${parked.join(", ")}.`);
    // Declining exits with 0, as in claude-swap.
    if (!args.yes && !(await confirm(ctx, "Delete them for good?", "--yes")))
      return await ctx.print("Nothing was deleted.");
    for (const account of accounts) await removeAccount(ctx, account);
    for (const profile of setAsideProfiles(ctx)) await deleteProfile(ctx, profile);
    inTransaction(ctx, () => {
      for (const project of projects) writeMapping(ctx, project, undefined);
    });
    for (const run of listFolder(backupsFolder(ctx))) {
      rmSync(join(backupsFolder(ctx), run, LOGINS_BACKUP), { recursive: true, force: true });
    }
    await ctx.print(`Removed ${plural(accounts.length, "account")}.`);
    if (live) await ctx.notice(`Claude Code is still signed in as ${accountName(live)}. Its own /logout ends that.`);
  },
});
