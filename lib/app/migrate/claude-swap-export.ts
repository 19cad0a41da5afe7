// claude-swap's export file, version 1.
import * as v from "valibot";
import { version } from "../../../package.json";
import type { Account } from "../../accounts/logins/account.ts";
import type { FoundLogin } from "../../accounts/logins/registration.ts";
import { MAX_ACCOUNT_NUMBER } from "../../accounts/logins/registration.ts";
import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { formatJson, type JsonObject, lenient, parseJsonObject } from "../../core/json.ts";
import { isoSeconds } from "../../core/time.ts";
import { type ClaudeSwapEntry, ENTRY_FIELDS, newcomerOf, parseCredential } from "./claude-swap-entry.ts";

export type ExportedAccount = { account: Account; credentials: string | JsonObject; config: JsonObject };

export const MAX_EXPORT_BYTES = 64 * 1024 * 1024;

export const ONE_MACHINE = "A login can live on only one machine: renewing it on one makes the other's copy invalid.";

const AnyObject = v.record(v.string(), v.unknown());
const ExportFile = v.object({
  version: v.literal(1),
  encrypted: v.optional(v.literal(false)),
  accounts: v.pipe(
    v.array(
      v.object({
        ...ENTRY_FIELDS,
        number: v.pipe(v.number(), v.integer(), v.minValue(1), v.maxValue(MAX_ACCOUNT_NUMBER)),
        credentials: v.union([v.string(), AnyObject]),
        config: lenient(AnyObject),
      }),
    ),
    v.maxLength(1000),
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
export function parseExport(text: string, name: string): { entry: ClaudeSwapEntry; newcomer: FoundLogin }[] {
  const fix = "Make a new one with: cswap export";
  const refuse = (problem: string): KitError =>
    new KitError("ValidationError", `${name} ${problem}, so nothing was imported.`, fix);
  const document = parseJsonObject(text);
  if (!document) throw refuse("is not a JSON object in UTF-8");
  if (document.encrypted === true) throw refuse("is encrypted");
  const parsed = v.safeParse(ExportFile, document, { abortEarly: true });
  if (!parsed.success)
    throw refuse(`is not an export of version 1: "${v.getDotPath(parsed.issues[0])}" is missing or wrong`);
  const seen = new Set<string>();
  return parsed.output.accounts.map(({ credentials, ...entry }) => {
    const login = parseCredential(credentials);
    if (!login || login.form === "blank") throw refuse(`has no login for account ${entry.number}`);
    const newcomer = newcomerOf(entry, login);
    if (!newcomer) throw refuse(`does not name the owner of the login of account ${entry.number}`);
    const marks = { account: newcomer.id, login: login.fingerprint, alias: entry.alias?.toLowerCase() };
    for (const [kind, mark] of Object.entries(marks)) {
      if (seen.has(`${kind} ${mark}`)) throw refuse(`repeats an earlier ${kind} in account ${entry.number}`);
      if (mark !== undefined) seen.add(`${kind} ${mark}`);
    }
    return { entry, newcomer };
  });
}

function tokenIdentity({ email }: Account): JsonObject {
  return { emailAddress: email, accountUuid: "", organizationUuid: null, organizationName: null };
}
