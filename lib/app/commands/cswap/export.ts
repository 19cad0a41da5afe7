import { existsSync } from "node:fs";
import { type Account, accountName, homeOf, resolveAccount } from "../../../accounts/logins/account.ts";
import { readIdentity, readRoster } from "../../../accounts/logins/roster.ts";
import { settle } from "../../../accounts/logins/settle.ts";
import { apiKeyOf, readGlobalConfig, withApiKey } from "../../../clients/claude/global-config.ts";
import { defaultProfile, type Profile } from "../../../clients/claude/profile.ts";
import { readLogin, readStore } from "../../../clients/claude/store.ts";
import { defineCommand } from "../../../core/command.ts";
import type { Context } from "../../../core/context.ts";
import { KitError } from "../../../core/errors.ts";
import { readSmallText, writeAtomic } from "../../../core/files.ts";
import { expandPath } from "../../../core/paths.ts";
import { oneLine, plural } from "../../../core/text.ts";
import {
  type ExportedAccount,
  formatExport,
  isExport,
  MAX_EXPORT_BYTES,
  ONE_MACHINE,
} from "../../migrate/claude-swap-entry.ts";

export default defineCommand({
  summary: "Write the accounts and their logins to a file, in claude-swap's format",
  examples: ["cswap export accounts.cswap", "cswap export - --account side | ssh mini cswap import -"],
  args: {
    file: { type: "positional", required: true, description: "The file to write, or - for stdout" },
    account: { type: "string", valueHint: "ACCOUNT", description: "Only this account" },
    full: { type: "boolean", description: "Include each profile's whole config and its MCP logins" },
  },
  async run(ctx, { args }) {
    const path = args.file === "-" ? undefined : expandPath(args.file, ctx.paths.home, ctx.cwd);
    if (path) requireReplaceable(path);
    await settle(ctx);
    const { accounts, live } = readRoster(ctx);
    const exported: ExportedAccount[] = [];
    for (const account of args.account === undefined ? accounts : [resolveAccount(accounts, args.account)]) {
      const one = await readAccount(ctx, account, account === live ? defaultProfile(ctx) : homeOf(account), args.full);
      if (one) exported.push(one);
      else await ctx.notice(`${accountName(account)} is signed out, and was left out.`);
    }
    if (exported.length === 0) throw new KitError("ValidationError", "There is no login to export.", "See: cswap list");
    const text = formatExport(ctx, exported, live);
    if (path) writeAtomic(path, `${text}\n`, { mode: 0o600 });
    await ctx.print(path ? `Exported ${plural(exported.length, "account")} to ${oneLine(path)}.` : text);
    await ctx.notice(
      `The export is not encrypted. ${ONE_MACHINE} Once it is imported, run here: overkit remove <account>`,
    );
  },
});

async function readAccount(
  ctx: Context,
  account: Account,
  profile: Profile,
  isFull = false,
): Promise<ExportedAccount | undefined> {
  const login = await readLogin(ctx, profile);
  if (account.login.presence === "missing" || !login || login.form === "blank") return undefined;
  const record = isFull ? await readStore(ctx, profile) : { claudeAiOauth: login.record.claudeAiOauth };
  const config = isFull ? withApiKey(readGlobalConfig(profile), undefined) : {};
  const oauthAccount = readIdentity(ctx, account.id);
  return { account, credentials: apiKeyOf(login.record) ?? record, config: { ...config, oauthAccount } };
}

function requireReplaceable(path: string): void {
  const text = readSmallText(path, MAX_EXPORT_BYTES);
  if (!existsSync(path) || text === "" || (text !== undefined && isExport(text))) return;
  throw new KitError("ValidationError", `${path} exists and is not an export.`, "Choose another name.");
}
