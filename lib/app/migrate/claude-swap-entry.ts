// An account as claude-swap 0.26 describes it, how overkit registers one, and the export file that holds several.
import * as v from "valibot";
import { version } from "../../../package.json";
import { type Account, accountId } from "../../accounts/logins/account.ts";
import { addLogin } from "../../accounts/logins/add.ts";
import { type FoundLogin, MAX_ACCOUNT_NUMBER, setAlias } from "../../accounts/logins/registration.ts";
import { patchAccount, readRoster } from "../../accounts/logins/roster.ts";
import { tokenId } from "../../accounts/logins/survey.ts";
import { identityOf } from "../../clients/claude/global-config.ts";
import { type Login, loginFromSecret } from "../../clients/claude/login.ts";
import { loginIn } from "../../clients/claude/store.ts";
import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { formatJson, type JsonObject, lenient, parseJsonObject } from "../../core/json.ts";
import { isoSeconds } from "../../core/time.ts";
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
export function entryLogin(entry: ClaudeSwapEntry, login: Login): FoundLogin | undefined {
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
  found: FoundLogin,
  batch: ClaudeSwapEntry[],
): Promise<Account> {
  const { accounts } = readRoster(ctx);
  const known = accounts.find(({ id }) => id === found.id);
  const alias = known?.alias ?? usableAlias(entry.alias, accounts);
  if (known) {
    const named = alias === known.alias ? known : setAlias(ctx, known, alias);
    const hasLogin = known.login.presence === "present" && known.login.fingerprint === found.login.fingerprint;
    return hasLogin || found.login.form === "blank" ? named : (await addLogin(ctx, found)).account;
  }
  const isTaken = accounts.some(({ number }) => number === entry.number);
  const number = isTaken ? Math.max(...[...accounts, ...batch].map((one) => one.number)) + 1 : entry.number;
  const { account } = await addLogin(ctx, found, { number, alias, email: entry.email });
  return patchAccount(ctx, account.id, { addedAt: Date.parse(entry.added ?? "") || account.addedAt }) ?? account;
}

/** Messages for a number or an alias that the account could not keep. */
export function describeRenames(entry: ClaudeSwapEntry, account: Account): string[] {
  const { email, number, alias } = entry;
  const messages = account.number === number ? [] : [`${email} was account ${number}, and is ${account.number} here.`];
  if (alias === undefined || alias.toLowerCase() === account.alias) return messages;
  return [...messages, `${email} did not get the alias "${alias}". Name it with: cswap alias`];
}

export type ExportedAccount = { account: Account; credentials: string | JsonObject; config: JsonObject };

export const MAX_EXPORT_BYTES = 64 * 1024 * 1024;

export const ONE_MACHINE = "A login can live on only one machine: renewing it on one makes the other's copy invalid.";

const AnyObject = v.record(v.string(), v.unknown());
/** claude-swap's export file, version 1. */
const ExportFile = v.object({
  version: v.literal(1),
  encrypted: v.optional(v.literal(false)),
  accounts: v.array(
    v.object({
      ...ENTRY_FIELDS,
      number: v.pipe(v.number(), v.integer(), v.minValue(1), v.maxValue(MAX_ACCOUNT_NUMBER)),
      credentials: v.union([v.string(), AnyObject]),
      config: lenient(AnyObject),
    }),
  ),
});

export function formatExport(ctx: Context, accounts: ExportedAccount[], live: Account | undefined): string {
  return formatJson({
    version: 1,
    exportedAt: isoSeconds(ctx.now()),
    exportedFrom: ctx.platform === "darwin" ? "macos" : "linux",
    swapVersion: version,
    encrypted: false,
    activeAccountNumber: accounts.some(({ account }) => account.id === live?.id) ? live?.number : null,
    accounts: accounts.map(({ account, credentials, config }) => ({
      number: account.number,
      email: account.email,
      uuid: account.kind === "login" ? account.id.split(":")[0] : "",
      organizationUuid: account.organizationUuid,
      organizationName: account.organizationName,
      added: isoSeconds(account.addedAt),
      credentials,
      config: { ...config, oauthAccount: config.oauthAccount ?? tokenIdentity(account) },
      kind: account.kind === "apiKey" ? "api_key" : undefined,
      alias: account.alias,
    })),
  });
}

export function isExport(text: string): boolean {
  return v.is(ExportFile, parseJsonObject(text));
}

/** Every account in the file, or an error. No message quotes a value, which may be a token. */
export function parseExport(text: string, name: string): { entry: ClaudeSwapEntry; found: FoundLogin }[] {
  const fix = "Make a new one with: cswap export";
  const refuse = (problem: string): KitError =>
    new KitError("ValidationError", `${name} ${problem}, so nothing was imported.`, fix);
  const document = parseJsonObject(text);
  if (!document) throw refuse("is not a JSON object in UTF-8");
  if (document.encrypted === true) throw refuse("is encrypted");
  if (Array.isArray(document.accounts) && document.accounts.length > 1000)
    throw new KitError("ValidationError", `${name} is over the limit of 1,000 accounts, so nothing was imported.`);
  const parsed = v.safeParse(ExportFile, document, { abortEarly: true });
  if (!parsed.success)
    throw refuse(`is not an export of version 1: "${v.getDotPath(parsed.issues[0])}" is missing or wrong`);
  const seen = new Set<string>();
  return parsed.output.accounts.map(({ credentials, ...entry }) => {
    const login = parseCredential(credentials);
    if (!login || login.form === "blank") throw refuse(`has no login for account ${entry.number}`);
    const found = entryLogin(entry, login);
    if (!found) throw refuse(`does not name the owner of the login of account ${entry.number}`);
    const marks = { account: found.id, login: login.fingerprint, alias: entry.alias?.toLowerCase() };
    for (const [kind, mark] of Object.entries(marks)) {
      if (seen.has(`${kind} ${mark}`)) throw refuse(`repeats an earlier ${kind} in account ${entry.number}`);
      if (mark !== undefined) seen.add(`${kind} ${mark}`);
    }
    return { entry, found };
  });
}

function tokenIdentity({ email }: Account): JsonObject {
  return { emailAddress: email, accountUuid: "", organizationUuid: null, organizationName: null };
}
