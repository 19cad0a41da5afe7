// Changes to how an account is named, numbered and used. None of them moves a login.
import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { oneLine } from "../../core/text.ts";
import { type Account, accountName } from "./account.ts";
import { writeLabel } from "./labels.ts";
import { patchAccount, readIdentity, readRoster } from "./roster.ts";
import { inTransaction } from "./state.ts";

export const MAX_ACCOUNT_NUMBER = 9999;

export function setAlias(ctx: Context, account: Account, alias: string | undefined): Account {
  return inTransaction(ctx, () => {
    const others = readRoster(ctx).accounts.filter((other) => other.id !== account.id);
    return editAccount(ctx, account, { alias: alias === undefined ? undefined : checkAlias(alias, others) });
  });
}

/** Gives the account a number. An account that has it gets this one's old number. */
export function setNumber(ctx: Context, account: Account, number: number): Account {
  return inTransaction(ctx, () => {
    const { accounts } = readRoster(ctx);
    const holder = accounts.find((other) => other.number === number);
    const current = accounts.find((other) => other.id === account.id) ?? account;
    if (holder) editAccount(ctx, holder, { number: current.number });
    return editAccount(ctx, account, { number });
  });
}

export function setDisabled(ctx: Context, account: Account, disabled: boolean): Account {
  return inTransaction(ctx, () => editAccount(ctx, account, { disabled }));
}

/** The alias in lower case, if it is well formed and none of `others` has it. */
export function checkAlias(typed: string, others: Account[]): string {
  const alias = typed.trim().toLowerCase();
  if (!/^[a-z0-9_.][a-z0-9_.-]{0,39}$/.test(alias) || /^\d+$/.test(alias)) {
    const rule = "Use up to 40 letters, digits and - _ . with no - first, and not digits alone.";
    throw new KitError("ValidationError", `"${oneLine(typed)}" cannot be an alias.`, rule);
  }
  const holder = others.find((other) => other.alias === alias);
  if (!holder) return alias;
  throw new KitError(
    "ValidationError",
    `Account ${holder.number} is already called ${alias}.`,
    "Choose another alias.",
  );
}

function editAccount(ctx: Context, account: Account, fields: Partial<Account>): Account {
  const edited = patchAccount(ctx, account.id, fields);
  if (!edited) throw new KitError("AccountNotFoundError", `${accountName(account)} has just been removed.`);
  writeLabel(ctx, { account: edited, identity: readIdentity(ctx, account.id) });
  return edited;
}
