import { type Account, accountName, resolveAccount } from "../../../accounts/logins/account.ts";
import { reconcile } from "../../../accounts/logins/reconcile.ts";
import { defineCommand, JSON_FLAG } from "../../../core/command.ts";
import type { Context } from "../../../core/context.ts";
import { KitError } from "../../../core/errors.ts";
import { isDirectory } from "../../../core/files.ts";
import { printJson } from "../../../core/json.ts";
import { oneLine, paintFor, table } from "../../../core/text.ts";
import { assign, assignAuto, mappedAccount, mappedName, projectName } from "../../../features/projects/assign.ts";
import { folderKey, isFolder, mappedFolder, readMappings } from "../../../features/projects/mappings.ts";

export default defineCommand({
  summary: "Give a folder and its subfolders an account of their own, or list the folders that have one",
  examples: ["cswap map work ~/code/employer", "cswap map auto", "cswap map"],
  args: {
    account: { type: "positional", required: false, description: "A number, alias or email, or `auto` for the best" },
    dir: { type: "positional", required: false, description: "The folder (default: this one)" },
    ...JSON_FLAG,
  },
  async run(ctx, { args }) {
    const { accounts } = await reconcile(ctx);
    const message = args.account === undefined ? undefined : map(ctx, accounts, args.account, folderKey(ctx, args.dir));
    if (args.json) return await printJson(ctx, { mappings: listed(ctx, accounts) });
    await ctx.print(
      message ?? (mappingTable(ctx, accounts) || "No folder is mapped. To map this one: cswap map <account>"),
    );
  },
});

function map(ctx: Context, accounts: Account[], typed: string, key: string): string {
  const name = projectName(ctx, { key });
  if (!isDirectory(key)) throw new KitError("ValidationError", `${name} is not a folder.`, "Name one that exists.");
  if (typed.toLowerCase() === "auto") {
    const anchor = assignAuto(ctx, { key });
    return `${name} gets the best account in the pool of ${accountName(anchor)} when a session next starts there.`;
  }
  const account = resolveAccount(accounts, typed);
  assign(ctx, { key }, account, "fixed", { trigger: "manual", reason: "chosen with cswap map" });
  return `New sessions in ${name} run on ${accountName(account)}.`;
}

type Row = {
  folder: string;
  mode: "fixed" | "auto";
  account: { number: number | null; name: string; email: string; removed: boolean } | null;
  appliesHere: boolean;
  folderExists: boolean;
};

function listed(ctx: Context, accounts: Account[]): Row[] {
  const here = mappedFolder(ctx)?.key;
  const folders = Object.entries(readMappings(ctx)).filter(([key]) => isFolder(key));
  return folders
    .sort(([one], [other]) => (one < other ? -1 : 1))
    .map(([folder, mapping]) => {
      const number = mappedAccount(accounts, mapping)?.number ?? null;
      const account = { number, name: mappedName(accounts, mapping), email: mapping.account.email, removed: !number };
      return {
        folder,
        mode: mapping.mode === "fixed" ? "fixed" : "auto",
        account: mapping.mode === "unplaced" ? null : account,
        appliesHere: folder === here,
        folderExists: isDirectory(folder),
      };
    });
}

function mappingTable(ctx: Context, accounts: Account[]): string {
  const paint = paintFor(ctx);
  const rows = listed(ctx, accounts).map(({ folder, mode, account, appliesHere, folderExists }) => [
    `${appliesHere ? paint("green", "●") : " "} ${projectName(ctx, { key: folder })}`,
    mode === "fixed" ? oneLine(account?.name ?? "") : `auto${account ? `, on ${account.name}` : ""}`,
    paint("red", [account?.removed && "account removed", !folderExists && "folder gone"].filter(Boolean).join(", ")),
  ]);
  return table(rows, ctx.columns());
}
