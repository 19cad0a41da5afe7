// Logins as Claude Code stores them, written here without overkit's code so that tests can check overkit against it.
// A `dir` is a config folder, as in CLAUDE_CONFIG_DIR; without one it is the default profile.
import { mkdirSync } from "node:fs";
import type { Account } from "./anthropic/account.ts";
import { CREATED_AT } from "./anthropic/payloads.ts";
import { clientService } from "./keychain.ts";
import type { Sandbox } from "./sandbox.ts";

export type OAuthTokens = {
  accessToken: string;
  refreshToken?: string;
  expiresAt: number;
  [field: string]: unknown;
};
export type Credentials = { claudeAiOauth: OAuthTokens; [key: string]: unknown };
export type IssuedLogin = { credentials: Credentials; oauthAccount: Record<string, unknown> };

/** A new sign-in, stored nowhere yet. */
export function issueLogin(box: Sandbox, account: Account): IssuedLogin {
  const { accessToken, refreshToken, expiresAt, endsAt, scopes } = box.service.tokens.signIn(account);
  const ids = { accountUuid: account.accountUuid, organizationUuid: account.organizationUuid };
  const plan = { subscriptionType: account.plan.subscriptionType, rateLimitTier: account.plan.rateLimitTier };
  return {
    credentials: {
      claudeAiOauth: { accessToken, refreshToken, expiresAt, refreshTokenExpiresAt: endsAt, scopes, ...plan, ...ids },
    },
    oauthAccount: {
      ...ids,
      emailAddress: account.email,
      hasExtraUsageEnabled: account.extraUsage !== undefined,
      billingType: "stripe_subscription",
      accountCreatedAt: CREATED_AT,
      subscriptionCreatedAt: CREATED_AT,
      ccOnboardingFlags: {},
      claudeCodeTrialEndsAt: null,
      claudeCodeTrialDurationDays: null,
      seatTier: null,
      displayName: account.name,
      fullName: account.name,
      profileFetchedAt: Date.now(),
      organizationRole: "admin",
      workspaceRole: null,
      organizationName: account.organizationName,
    },
  };
}

/** Leaves a config folder as `/login` would, with onboarding done and the project trusted. */
export function logIn(box: Sandbox, account: Account, dir?: string): IssuedLogin {
  const login = issueLogin(box, account);
  writeCredentials(box, { ...readCredentials(box, dir), ...login.credentials }, dir);
  box.mergeJson(globalConfigPath(dir), { hasCompletedOnboarding: true, oauthAccount: login.oauthAccount });
  trustFolder(box, box.project, dir);
  return login;
}

export function trustFolder(box: Sandbox, folder: string, dir?: string): void {
  const path = globalConfigPath(dir);
  const { projects = {} } = box.exists(path) ? box.readJson(path) : {};
  projects[box.path(folder)] = { ...projects[box.path(folder)], hasTrustDialogAccepted: true };
  box.mergeJson(path, { projects });
}

export function readCredentials(box: Sandbox, dir?: string): Credentials | undefined {
  const item = box.usesKeychain ? box.keychain.read(keychainService(box, dir)) : undefined;
  if (item !== undefined) return JSON.parse(item);
  return box.exists(credentialsPath(dir)) ? box.readJson(credentialsPath(dir)) : undefined;
}

export function writeCredentials(box: Sandbox, credentials: Credentials, dir?: string): void {
  mkdirSync(box.path(dir ?? ".claude"), { recursive: true });
  if (box.usesKeychain) box.keychain.write(keychainService(box, dir), JSON.stringify(credentials));
  else box.writeJson(credentialsPath(dir), credentials, 0o600);
}

/** The name of the account whose access token a config folder holds. */
export function accountIn(box: Sandbox, dir?: string): string | undefined {
  return box.service.tokens.grantOf(readCredentials(box, dir)?.claudeAiOauth?.accessToken)?.account.name;
}

/** Ages the folder's access token, there and at the service, so that the next client to use it must refresh. */
export function expireAccessToken(box: Sandbox, dir?: string): void {
  const credentials = readCredentials(box, dir);
  if (!credentials) throw new Error(`${dir ?? "The default profile"} holds no login.`);
  const tokens = credentials.claudeAiOauth;
  tokens.expiresAt = Date.now() - 1000;
  const grant = box.service.tokens.grantOf(tokens.accessToken);
  if (grant?.accessToken === tokens.accessToken) grant.expiresAt = tokens.expiresAt;
  writeCredentials(box, credentials, dir);
}

function credentialsPath(dir = ".claude"): string {
  return `${dir}/.credentials.json`;
}

function globalConfigPath(dir = "."): string {
  return `${dir}/.claude.json`;
}

function keychainService(box: Sandbox, dir?: string): string {
  return clientService(dir && box.path(dir));
}
