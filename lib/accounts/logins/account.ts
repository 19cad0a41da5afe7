import * as v from "valibot";
import type { Owner } from "../../clients/claude/login.ts";
import { type Profile, profileAt } from "../../clients/claude/profile.ts";
import { KitError } from "../../core/errors.ts";
import { lenient } from "../../core/json.ts";
import { oneLine, shellQuote } from "../../core/text.ts";
import { DAY } from "../../core/time.ts";

/** What was last seen of an account's login. It holds no secret. */
const LoginFactsSchema = v.object({
  presence: v.picklist(["present", "missing", "unreadable"]),
  /** Tells one token from the next. For Codex, whose tokens overkit never reads, it is the stamp of the login file. */
  fingerprint: lenient(v.string()),
  accessExpiresAt: lenient(v.number()),
  endsAt: lenient(v.number()),
  subscription: lenient(v.string()),
  tier: lenient(v.string()),
  /** Codex's word for how the account signs in, such as "chatgpt". */
  method: lenient(v.string()),
});

export const AccountSchema = v.object({
  /** "<account uuid>:<organization uuid>", "token:<fingerprint>" or "codex:<home>". An email is not unique. */
  id: v.string(),
  /** Absent for Claude Code. */
  client: v.optional(v.literal("codex")),
  /** 0 for a Codex account, which goes by its alias alone. */
  number: v.number(),
  kind: v.picklist(["login", "setupToken", "apiKey"]),
  alias: v.optional(v.string()),
  email: v.string(),
  organizationUuid: v.string(),
  organizationName: v.string(),
  /** Its CLAUDE_CONFIG_DIR or CODEX_HOME. The keychain item is named after this exact string, so it never changes. */
  home: v.string(),
  /** Whether the home is a folder of the user's own. */
  adopted: v.boolean(),
  disabled: v.boolean(),
  /** The share of its week that night jobs and subagents must leave. */
  reservedPercent: v.optional(v.number()),
  /** When it was registered or, for Codex, last signed in. */
  addedAt: v.number(),
  login: LoginFactsSchema,
  /** The fingerprint of a login that the server rejected. It no longer applies once the login has a new token. */
  rejected: v.optional(v.string()),
});

export type Account = v.InferOutput<typeof AccountSchema>;
export type LoginFacts = Account["login"];
export type LoginState = "ok" | "expired" | "rejected" | "signed-out" | "unreadable";

export const CLIENTS = ["claude", "codex"] as const;
export type Client = (typeof CLIENTS)[number];

const LOGIN_WARNING_PERIOD = 3 * DAY;

export function clientOf({ id }: Pick<Account, "id">): Client {
  return id.startsWith("codex:") ? "codex" : "claude";
}

/** The name to show where accounts of both clients may appear, as `--account` takes it. */
export function runAccountName(account: Pick<Account, "id" | "alias" | "email" | "number">): string {
  return `${clientOf(account) === "codex" ? "codex:" : ""}${accountName(account)}`;
}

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
  if (account.client === "codex") return `codex-swap login ${shellQuote(accountName(account))}`;
  return account.kind === "login" ? `swap-guard login ${accountHandle(account)}` : "cswap add-token";
}

export function unregisteredNotice(email: string): string {
  return `The live login (${oneLine(email) || "owner unknown"}) is not registered. To add it: cswap add`;
}

/** The name to show, safe for a terminal. */
export function accountName(account: Pick<Account, "alias" | "email" | "number">): string {
  return oneLine(account.alias ?? (account.email || `account ${account.number}`));
}

/** The name to type in a command. */
export function accountHandle(account: Account): string {
  return account.alias ?? String(account.number);
}

/** "2 work" for Claude and "work" for Codex, whose accounts have no numbers. */
export function numberedName(account: Account): string {
  return account.client === "codex" ? accountName(account) : `${account.number} ${accountName(account)}`;
}

/** The account that a person means by a number, an alias, an email or the start of either, in any letter case. */
export function resolveAccount<T extends Account>(accounts: T[], typed: string): T {
  const matches = matchAccounts(accounts, typed);
  if (matches[0] && matches.length === 1) return matches[0];
  const isCodex = accounts[0]?.client === "codex";
  const noun = isCodex ? "Codex account" : "account";
  if (matches.length > 1) {
    const message = `"${oneLine(typed)}" fits several ${noun}s: ${matches.map(numberedName).join(", ")}.`;
    throw new KitError("ValidationError", message, isCodex ? "Use its whole name." : "Use its number.");
  }
  // claude-swap has one error for a word that cannot name an account, and another for an account that is not there.
  const type = isCodex || /^\d+$|@/.test(typed) ? "AccountNotFoundError" : "ValidationError";
  const choices = `Choose from: ${accounts.map(numberedName).join(", ")}.${isCodex ? " To add one: codex-swap add <name>" : ""}`;
  throw new KitError(
    type,
    `There is no ${noun} "${oneLine(typed)}".`,
    accounts[0] ? choices : "Register one with: cswap add",
  );
}

export function matchAccounts<T extends Account>(accounts: T[], typed: string): T[] {
  const word = typed.trim().toLowerCase();
  if (word === "") return [];
  if (/^\d+$/.test(word) && accounts[0]?.client !== "codex")
    return accounts.filter(({ number }) => number === Number(word));
  const names = ({ alias = "", email }: Account): string[] => [alias.toLowerCase(), email.toLowerCase()];
  const closestFirst = [
    accounts.filter(({ alias }) => alias === typed),
    accounts.filter((account) => names(account).includes(word)),
    accounts.filter((account) => names(account).some((name) => name.startsWith(word))),
  ];
  return closestFirst.find((found) => found.length > 0) ?? [];
}
