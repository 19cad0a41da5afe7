// What the two verbs that register an account have in common.
import { parseInteger } from "../../core/arguments.ts";
import type { Context } from "../../core/context.ts";
import { oneLine } from "../../core/text.ts";
import { accountHandle, accountName } from "./account.ts";
import type { Added } from "./add.ts";
import { MAX_ACCOUNT_NUMBER } from "./edit.ts";
import type { Naming } from "./enrol.ts";
import { furnishHome } from "./home.ts";
import { readRoster } from "./roster.ts";

export const NAMING_FLAGS = {
  alias: { type: "string", description: "A short name for the account" },
  slot: { type: "string", valueHint: "N", description: "Its number (default: the next)" },
} as const;

export function parseNaming({ alias, slot }: { alias?: string; slot?: string }): Naming {
  const range = { min: 1, max: MAX_ACCOUNT_NUMBER };
  return { alias, number: slot === undefined ? undefined : parseInteger("--slot", slot, range) };
}

export async function welcome(ctx: Context, { account, isNew }: Added): Promise<void> {
  const name = account.alias ? `${accountName(account)} (${oneLine(account.email)})` : accountName(account);
  await ctx.print(isNew ? `Added ${name} as account ${account.number}.` : `${name} is account ${account.number}.`);
  await furnishHome(ctx, account);
  const { accounts, live } = readRoster(ctx);
  if (live?.id !== account.id) await ctx.notice(`To use it: cswap switch ${accountHandle(account)}`);
  else if (accounts.length === 1) await ctx.notice("To add another: cswap add --login");
}
