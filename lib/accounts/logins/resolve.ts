import { KitError } from "../../core/errors.ts";
import { oneLine } from "../../core/text.ts";
import { type Account, accountName } from "./account.ts";

/** The account that a person means by a number, an alias, an email or the start of either, in any letter case. */
export function resolveAccount(accounts: Account[], typed: string): Account {
  const matches = matchAccounts(accounts, typed);
  if (matches[0] && matches.length === 1) return matches[0];
  const list = (some: Account[]): string =>
    some.map((account) => `${account.number} ${accountName(account)}`).join(", ");
  if (matches.length > 1) {
    throw new KitError(
      "ValidationError",
      `"${oneLine(typed)}" fits several accounts: ${list(matches)}.`,
      "Use its number.",
    );
  }
  // claude-swap tells a word that could not be an account from an account that is not there.
  const type = /^\d+$|@/.test(typed) ? "AccountNotFoundError" : "ValidationError";
  const fix = accounts.length > 0 ? `Choose from: ${list(accounts)}.` : "Register one with: cswap add";
  throw new KitError(type, `There is no account "${oneLine(typed)}".`, fix);
}

export function matchAccounts(accounts: Account[], typed: string): Account[] {
  const word = typed.trim().toLowerCase();
  if (word === "") return [];
  if (/^\d+$/.test(word)) return accounts.filter((account) => account.number === Number(word));
  const names = (account: Account): string[] => [account.alias ?? "", account.email.toLowerCase()];
  const exact = accounts.filter((account) => names(account).includes(word));
  return exact.length > 0 ? exact : accounts.filter((account) => names(account).some((name) => name.startsWith(word)));
}
