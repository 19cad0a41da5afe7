import * as v from "valibot";
import type { Owner } from "../../clients/claude/login.ts";
import { type Profile, profileAt } from "../../clients/claude/profile.ts";
import { KitError } from "../../core/errors.ts";
import { lenient } from "../../core/json.ts";
import { oneLine } from "../../core/text.ts";
import { DAY } from "../../core/time.ts";

/** What was last seen of an account's login. It holds no secret. */
const LoginFactsSchema = v.object({
  presence: v.picklist(["present", "missing", "unreadable"]),
  fingerprint: lenient(v.string()),
  accessExpiresAt: lenient(v.number()),
  endsAt: lenient(v.number()),
  subscription: lenient(v.string()),
  tier: lenient(v.string()),
});

export const AccountSchema = v.object({
  /** "<account uuid>:<organization uuid>", or "token:<fingerprint>". One email can be in several organizations. */
  id: v.string(),
  number: v.number(),
  kind: v.picklist(["login", "setupToken", "apiKey"]),
  alias: v.optional(v.string()),
  email: v.string(),
  organizationUuid: v.string(),
  organizationName: v.string(),
  /** Its CLAUDE_CONFIG_DIR. The keychain item is named after this exact string, so it never changes. */
  home: v.string(),
  /** Whether the home is a folder of the user's own. */
  adopted: v.boolean(),
  disabled: v.boolean(),
  addedAt: v.number(),
  login: LoginFactsSchema,
  /** The fingerprint of a login that the server rejected. It no longer applies once the login has a new token. */
  rejected: v.optional(v.string()),
});

export type Account = v.InferOutput<typeof AccountSchema>;
export type LoginFacts = Account["login"];
export type LoginState = "ok" | "expired" | "rejected" | "signed-out" | "unreadable";

const LOGIN_WARNING_PERIOD = 3 * DAY;

export function accountId(owner: Owner): string {
  return `${owner.accountUuid}:${owner.organizationUuid ?? ""}`;
}

/** `accounts` are in order of number. */
export function nextNumber(accounts: Account[]): number {
  return (accounts.at(-1)?.number ?? 0) + 1;
}

export function homeOf(account: Account): Profile {
  return profileAt(account.home);
}

/** A lapsed access token is no fault: the client renews it on first use. */
export function loginState(account: Account, now: number): LoginState {
  const { presence, endsAt, fingerprint } = account.login;
  if (presence === "unreadable") return "unreadable";
  if (endsAt !== undefined && endsAt <= now) return "expired";
  if (account.rejected !== undefined && account.rejected === fingerprint) return "rejected";
  return presence === "missing" ? "signed-out" : "ok";
}

export function needsRelogin(account: Account, now: number): boolean {
  return !["ok", "unreadable"].includes(loginState(account, now));
}

export function loginEndsSoon(account: Account, now: number): boolean {
  return loginState(account, now) === "ok" && (account.login.endsAt ?? Infinity) - now <= LOGIN_WARNING_PERIOD;
}

/** The command that gives the account a working login again. */
export function reloginCommand(account: Account): string {
  return account.kind === "login" ? `swap-guard login ${accountHandle(account)}` : "cswap add-token";
}

export function unregisteredNotice(email: string): string {
  return `The live login (${oneLine(email)}) is not registered. To add it: cswap add`;
}

/** The name to show, safe for a terminal. */
export function accountName(account: Pick<Account, "alias" | "email" | "number">): string {
  return oneLine(account.alias ?? (account.email || `account ${account.number}`));
}

/** The name to type in a command. */
export function accountHandle(account: Account): string {
  return account.alias ?? String(account.number);
}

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
