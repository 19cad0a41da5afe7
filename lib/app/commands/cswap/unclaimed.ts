import { accountName } from "../../../accounts/logins/account.ts";
import { reconcile } from "../../../accounts/logins/reconcile.ts";
import { findUnclaimed, readUnclaimed, restoreUnclaimed } from "../../../accounts/logins/unclaimed.ts";
import { deleteProfile } from "../../../clients/claude/store.ts";
import { defineCommand, JSON_FLAG } from "../../../core/command.ts";
import { KitError } from "../../../core/errors.ts";
import { printJson } from "../../../core/json.ts";
import { oneLine, table } from "../../../core/text.ts";
import { formatClock, isoSeconds } from "../../../core/time.ts";

export default defineCommand({
  summary: "List the logins that were set aside instead of overwritten, and restore or delete one",
  examples: ["cswap unclaimed", "cswap unclaimed --restore 3f2a", "cswap unclaimed --purge 3f2a"],
  args: {
    restore: { type: "string", valueHint: "ID", description: "Give this login back to its account" },
    purge: { type: "string", valueHint: "ID", description: "Delete this login" },
    ...JSON_FLAG,
  },
  async run(ctx, { args }) {
    if ([args.restore, args.purge, args.json].filter((flag) => flag !== undefined).length > 1) {
      throw new KitError("UsageError", "Give only one of --restore, --purge and --json.");
    }
    const { accounts } = await reconcile(ctx);
    const entries = await readUnclaimed(ctx);
    if (args.restore !== undefined) {
      const account = await restoreUnclaimed(ctx, findUnclaimed(entries, args.restore));
      return await ctx.print(`Restored the login of account ${account.number}, ${accountName(account)}.`);
    }
    if (args.purge !== undefined) {
      const entry = findUnclaimed(entries, args.purge);
      await deleteProfile(ctx, entry.profile);
      return await ctx.print(`Deleted ${entry.id}.`);
    }
    const rows = entries.map(({ id, setAsideAt, found }) => {
      const email = accounts.find((account) => account.id === found?.id)?.email ?? found?.identity?.emailAddress;
      return { id, setAsideAt, email: email ?? null };
    });
    if (args.json) {
      return await printJson(ctx, {
        unclaimed: rows.map((row) => ({ ...row, setAsideAt: isoSeconds(row.setAsideAt) })),
      });
    }
    const lines = rows.map((row) => [
      row.id,
      formatClock(row.setAsideAt, ctx.now()),
      oneLine(row.email ?? "owner unknown"),
    ]);
    await ctx.print(table(lines, ctx.columns()) || "No login is set aside.");
  },
});
