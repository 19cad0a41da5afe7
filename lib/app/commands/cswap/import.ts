import { accountName, needsRelogin } from "../../../accounts/logins/account.ts";
import { reconcile } from "../../../accounts/logins/reconcile.ts";
import { defineCommand } from "../../../core/command.ts";
import { type Input, readNamed, readPiped } from "../../../core/input.ts";
import { expandPath } from "../../../core/paths.ts";
import { oneLine } from "../../../core/text.ts";
import {
  describeRenames,
  MAX_EXPORT_BYTES,
  ONE_MACHINE,
  parseExport,
  registerEntry,
} from "../../migrate/claude-swap-entry.ts";

const EXPORT: Input = {
  name: "The export",
  maxBytes: MAX_EXPORT_BYTES,
  limit: "64 MiB",
  ifTooLarge: "Export without --full.",
};

export default defineCommand({
  summary: "Register the accounts in a file from cswap export, overkit's or claude-swap's",
  examples: ["cswap import accounts.cswap", "cswap import - --force < accounts.cswap"],
  args: {
    file: { type: "positional", required: true, description: "The file to read, or - for stdin" },
    force: { type: "boolean", description: "Also replace a working login, unless it is the newer one" },
  },
  async run(ctx, { args }) {
    const entries =
      args.file === "-"
        ? parseExport(await readPiped(ctx, EXPORT), "The input")
        : parseExport(await readNamed(expandPath(args.file, ctx.paths.home, ctx.cwd), EXPORT), args.file);
    if (entries.length === 0) return await ctx.print("The export holds no account.");
    const batch = entries.map(({ entry }) => entry);
    const { accounts } = await reconcile(ctx);
    for (const { entry, found } of entries) {
      const known = accounts.find(({ id }) => id === found.id);
      if (known && !args.force && !needsRelogin(known, ctx.now())) {
        await ctx.print(
          `Skipped ${accountName(known)}, which is already account ${known.number}. To replace its login: --force`,
        );
        continue;
      }
      const account = await registerEntry(ctx, entry, found, batch);
      const name = `account ${account.number}, ${accountName(account)}`;
      const isTaken = account.login.fingerprint === found.login.fingerprint;
      await ctx.print(isTaken ? `Imported ${name}.` : `Kept the login of ${name}, which is newer than the export's.`);
      for (const remark of known ? [] : describeRenames(entry, account)) await ctx.notice(oneLine(remark));
    }
    await ctx.notice(`${ONE_MACHINE} Stop using these accounts where they came from, and delete the export.`);
  },
});
