// An account as claude-swap 0.26 describes it, in its store and in its export file, and how overkit registers one.
import * as v from "valibot";
import { type Account, accountId } from "../../accounts/logins/account.ts";
import { addLogin } from "../../accounts/logins/add.ts";
import type { FoundLogin } from "../../accounts/logins/registration.ts";
import { setAlias } from "../../accounts/logins/registration.ts";
import { patchAccount, readRoster } from "../../accounts/logins/roster.ts";
import { tokenId } from "../../accounts/logins/survey.ts";
import { identityOf } from "../../clients/claude/global-config.ts";
import { type Login, loginFromSecret } from "../../clients/claude/login.ts";
import { loginIn } from "../../clients/claude/store.ts";
import type { Context } from "../../core/context.ts";
import { type JsonObject, lenient, parseJsonObject } from "../../core/json.ts";
import { usableAlias } from "./steps.ts";

const optionalText = v.nullish(v.string(), "");

export const ENTRY_FIELDS = {
  // claude-swap puts it in file names.
  email: v.pipe(v.string(), v.regex(/^[^\s/\\@\p{Cc}]{1,100}@[^\s/\\\p{Cc}]{1,100}$/u)),
  uuid: optionalText,
  organizationUuid: optionalText,
  organizationName: optionalText,
  added: lenient(v.string()),
  alias: lenient(v.pipe(v.string(), v.nonEmpty())),
  disabled: lenient(v.boolean()),
};

/** `config` is its copy of .claude.json. */
export type ClaudeSwapEntry = v.InferOutput<v.ObjectSchema<typeof ENTRY_FIELDS, undefined>> & {
  number: number;
  config?: JsonObject;
};

/** A credential is the client's own JSON, or a bare API key. */
export function parseCredential(credential: string | JsonObject): Login | undefined {
  if (typeof credential !== "string") return loginIn(credential);
  const text = credential.trim();
  return /^sk-ant-api[\w-]+$/.test(text) ? loginFromSecret(text) : loginIn(parseJsonObject(text) ?? {});
}

/** What overkit needs to register the entry. It is undefined if the login has no known owner, or a different one. */
export function newcomerOf(entry: ClaudeSwapEntry, login: Login): FoundLogin | undefined {
  if (login.form === "apiKey" || login.form === "access") return { id: tokenId(login.fingerprint), login };
  const saved = identityOf(entry.config ?? {});
  const identity = {
    accountUuid: entry.uuid || login.owner?.accountUuid || "",
    organizationUuid: entry.organizationUuid || login.owner?.organizationUuid,
    emailAddress: entry.email,
    organizationName: entry.organizationName,
    ...(saved && isSameAccount(entry, saved.emailAddress, saved.organizationUuid) && saved),
  };
  const isOthers = login.owner !== undefined && login.owner.accountUuid !== identity.accountUuid;
  return identity.accountUuid && !isOthers ? { id: accountId(identity), login, identity } : undefined;
}

/** claude-swap tells accounts apart by email and organization. Its first versions recorded no organization. */
export function isSameAccount(entry: ClaudeSwapEntry, email = "", organizationUuid = ""): boolean {
  return entry.email.toLowerCase() === email.toLowerCase() && [organizationUuid, ""].includes(entry.organizationUuid);
}

/** Registers the account under its old number and alias, where they are free. `batch` is all that are being moved. */
export async function registerEntry(
  ctx: Context,
  entry: ClaudeSwapEntry,
  newcomer: FoundLogin,
  batch: ClaudeSwapEntry[],
): Promise<Account> {
  const { accounts } = readRoster(ctx);
  const known = accounts.find(({ id }) => id === newcomer.id);
  const alias = known?.alias ?? usableAlias(entry.alias, accounts);
  if (known) {
    const named = alias === known.alias ? known : setAlias(ctx, known, alias);
    const hasLogin = known.login.presence === "present" && known.login.fingerprint === newcomer.login.fingerprint;
    return hasLogin || newcomer.login.form === "blank" ? named : (await addLogin(ctx, newcomer)).account;
  }
  const isTaken = accounts.some(({ number }) => number === entry.number);
  const number = isTaken ? Math.max(...[...accounts, ...batch].map((one) => one.number)) + 1 : entry.number;
  const { account } = await addLogin(ctx, newcomer, { number, alias, email: entry.email });
  return patchAccount(ctx, account.id, { addedAt: Date.parse(entry.added ?? "") || account.addedAt }) ?? account;
}

/** Messages for a number or an alias that the account could not keep. */
export function describeRenames(entry: ClaudeSwapEntry, account: Account): string[] {
  const hasLostAlias = entry.alias !== undefined && entry.alias.toLowerCase() !== account.alias;
  return [
    ...(account.number === entry.number
      ? []
      : [`${entry.email} was account ${entry.number}, and is ${account.number} here.`]),
    ...(hasLostAlias ? [`${entry.email} did not get the alias "${entry.alias}". Name it with: cswap alias`] : []),
  ];
}
