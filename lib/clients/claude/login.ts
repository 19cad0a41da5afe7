// One account's credential, as Claude Code 2.1.358 stores it.
import * as v from "valibot";
import { type JsonObject, maybeNumber, maybeText } from "../../core/json.ts";
import { shortHash } from "../../core/text.ts";
import { DAY, MINUTE } from "../../core/time.ts";

// The server gives eight hours.
const LONGEST_ACCESS = DAY;

const OAuthSchema = v.object({
  accessToken: maybeText,
  refreshToken: maybeText,
  expiresAt: maybeNumber,
  refreshTokenExpiresAt: maybeNumber,
  subscriptionType: maybeText,
  rateLimitTier: maybeText,
  accountUuid: maybeText,
  organizationUuid: maybeText,
});

export type Owner = { accountUuid: string; organizationUuid?: string };

export type Login = {
  /** The part of a store that travels with the account: `claudeAiOauth` and its siblings, or `primaryApiKey`. */
  record: JsonObject;
  /** "renewable" has a single-use refresh token; "access" is a loan or a setup token; "blank" has had both wiped. */
  form: "renewable" | "access" | "apiKey" | "blank";
  /** Stands for the longest-lived secret, and is safe to keep. */
  fingerprint: string;
  owner?: Owner;
  accessExpiresAt?: number;
  /** When the server ends the login, however often it is renewed. */
  endsAt?: number;
  subscription?: string;
  tier?: string;
};

/** The login in a record, or nothing when it holds none. */
export function parseLogin(record: JsonObject): Login | undefined {
  if (typeof record.primaryApiKey === "string") {
    return { record, form: "apiKey", fingerprint: fingerprint(record.primaryApiKey) };
  }
  const parsed = v.safeParse(OAuthSchema, record.claudeAiOauth);
  if (!parsed.success) return undefined;
  const { accessToken, refreshToken, accountUuid, organizationUuid, ...oauth } = parsed.output;
  return {
    record,
    // The client blanks both tokens when the server rejects the refresh token.
    form: (refreshToken && "renewable") || (accessToken && "access") || "blank",
    fingerprint: fingerprint(refreshToken || accessToken || ""),
    owner: accountUuid ? { accountUuid, organizationUuid } : undefined,
    accessExpiresAt: oauth.expiresAt,
    endsAt: oauth.refreshTokenExpiresAt,
    subscription: oauth.subscriptionType,
    tier: oauth.rateLimitTier,
  };
}

/** A setup token or an API key, as the client would store it. */
export function loginFromSecret(secret: string): Login {
  const record = secret.startsWith("sk-ant-api")
    ? { primaryApiKey: secret }
    : { claudeAiOauth: { accessToken: secret, scopes: ["user:inference"] } };
  return parseLogin(record) as Login;
}

/** The login without its refresh token, or that of any sign-in beside it. A client works with it, and can spend nothing. */
export function loanOf(login: Login): Login {
  if (login.form !== "renewable") return login;
  const lent = JSON.stringify(login.record, (key, value) => (key === "refreshToken" ? undefined : value));
  return parseLogin(JSON.parse(lent)) as Login;
}

/** A setup token has no refresh token either, but it names no owner. */
export function isLoan(login: Login): boolean {
  return login.form === "access" && login.owner !== undefined;
}

/** Neither wiped nor a loan. */
export function isWhole(login: Login): boolean {
  return login.form !== "blank" && !isLoan(login);
}

/** The login naming its owner, as new ones do. The client keeps both ids through a refresh. */
export function withOwner(login: Login, { accountUuid, organizationUuid }: Owner): Login {
  return parseLogin(recordWith(login, { accountUuid, organizationUuid })) as Login;
}

/** Whether two logins hold the same, apart from naming their owner. */
export function sameLogin(one: Login | undefined, other: Login): boolean {
  const anonymous = { accountUuid: undefined, organizationUuid: undefined };
  return !!one && Bun.deepEquals(recordWith(one, anonymous), recordWith(other, anonymous));
}

/** Whether a client would renew the login before using it, which it does with under five minutes left. */
export function isRenewalDue({ accessExpiresAt = 0 }: Pick<Login, "accessExpiresAt">, now: number): boolean {
  return accessExpiresAt - now < 5 * MINUTE;
}

/** Whether the client, which dates a token by the local clock, got this one while the clock was ahead. */
export function isDatedAhead({ accessExpiresAt = 0 }: Pick<Login, "accessExpiresAt">, now: number): boolean {
  return accessExpiresAt - now > LONGEST_ACCESS;
}

/** Positive when `one` was issued after `other`. Access tokens all last equally long, so their ends tell. */
export function compareIssue(
  one: Pick<Login, "accessExpiresAt">,
  other: Pick<Login, "accessExpiresAt">,
  now: number,
): number {
  const byClock = Number(isDatedAhead(other, now)) - Number(isDatedAhead(one, now));
  return byClock || (one.accessExpiresAt ?? 0) - (other.accessExpiresAt ?? 0);
}

export function fingerprint(secret: string): string {
  return shortHash(secret, 16);
}

function recordWith(login: Login, fields: JsonObject): JsonObject {
  if (login.form === "apiKey") return login.record;
  return { ...login.record, claudeAiOauth: { ...(login.record.claudeAiOauth as JsonObject), ...fields } };
}
