// What Claude Code 2.1.358 uses instead of a profile's stored login.

import * as v from "valibot";
import type { Context, Environment } from "../../core/context.ts";
import { unlessItFails } from "../../core/errors.ts";
import { leadsTo, readText } from "../../core/files.ts";
import { lenient, parseJson } from "../../core/json.ts";
import { usesKeychain } from "../../os/keychain.ts";
import { callerProfile, globalConfigPath, type Profile } from "./profile.ts";
import { projectSettingsPaths, readSettings, settingsPaths, userSettingsPath } from "./user-settings.ts";

/** What decides a client's login. In a shell, `env` has no CLAUDE_CODE_ENTRYPOINT. */
export type ClientSetup = { env: Environment; profile: Profile; folder?: string };

export const TOKEN = "token";
export const DESKTOP_APP = "desktop app";
const API_KEY = "API key";

/** Each variable with the name of whoever then pays, in the client's order of precedence. */
const PAYERS = {
  CLAUDE_CODE_USE_BEDROCK: "Bedrock",
  CLAUDE_CODE_USE_VERTEX: "Vertex",
  CLAUDE_CODE_USE_FOUNDRY: "Foundry",
  CLAUDE_CODE_USE_MANTLE: "Mantle",
  CLAUDE_CODE_USE_ANTHROPIC_AWS: "AWS",
  CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD: "Google Cloud",
  ANTHROPIC_AUTH_TOKEN: TOKEN,
  ANTHROPIC_API_KEY: API_KEY,
  CLAUDE_CODE_API_KEY_FILE_DESCRIPTOR: API_KEY,
  CLAUDE_CODE_OAUTH_TOKEN: TOKEN,
  CLAUDE_CODE_OAUTH_TOKEN_FILE_DESCRIPTOR: TOKEN,
  CLAUDE_SECURESTORAGE_CONFIG_DIR: "other login",
};

const keys = lenient(v.array(v.unknown()));
const KeyAnswers = v.object({ customApiKeyResponses: v.object({ approved: keys, rejected: keys }) });

type Variable = keyof typeof PAYERS;

/** Each of these can outrank the stored login, and most of them bill by the token. */
export const LOGIN_OVERRIDES = Object.keys(PAYERS) as Variable[];

export function callerSetup(ctx: Context): ClientSetup {
  return { env: ctx.env, profile: callerProfile(ctx), folder: ctx.env.CLAUDE_PROJECT_DIR };
}

/** The name of what pays instead of the stored login, such as "Bedrock" or "API key". */
export function overridingPayer(ctx: Context, setup: ClientSetup): string | undefined {
  // The desktop app hands its own login to the client, which then ignores keys.
  if (setup.env.CLAUDE_CODE_ENTRYPOINT?.includes("desktop")) return DESKTOP_APP;
  const [variable] = activeLoginOverrides(ctx, setup);
  if (variable) return PAYERS[variable];
  return hasKeyHelper(setup) ? API_KEY : undefined;
}

/** The client hides CLAUDE_CODE_OAUTH_TOKEN from its hooks. Linux still shows what the client was started with. */
export function hasHiddenToken(ctx: Context): boolean {
  const variables = ctx.env.CLAUDE_PID && unlessItFails(() => readText(`/proc/${ctx.env.CLAUDE_PID}/environ`));
  if (/(^|\0)CLAUDE_CODE_OAUTH_TOKEN(_FILE_DESCRIPTOR)?=[^\0]/.test(variables ?? "")) return true;
  const files = settingsPaths(callerProfile(ctx), ctx.env.CLAUDE_PROJECT_DIR ?? ctx.cwd);
  return files.some((path) => overridesIn(path).includes("env.CLAUDE_CODE_OAUTH_TOKEN"));
}

/** The variables that the client obeys, which are fewer than those that are set. */
export function activeLoginOverrides(ctx: Context, setup = callerSetup(ctx)): Variable[] {
  return setLoginOverrides(setup.env).filter((name) => {
    const value = setup.env[name] ?? "";
    if (name === "ANTHROPIC_API_KEY") return usesKey(value, setup);
    return name !== "CLAUDE_SECURESTORAGE_CONFIG_DIR" || usesKeychain(ctx) || !leadsTo(value, setup.profile.dir);
  });
}

/** The variables that have a value, or for a provider's switch, one of the four values that turn it on. */
export function setLoginOverrides(env: Record<string, unknown>): Variable[] {
  return LOGIN_OVERRIDES.filter((name) =>
    name.startsWith("CLAUDE_CODE_USE_") ? /^\s*(1|true|yes|on)\s*$/i.test(String(env[name])) : env[name],
  );
}

// `claude -p` takes any key. A terminal or an editor needs the user's yes, which is filed under the key's last 20
// characters. In a shell the question may be still to come, so only a no counts.
function usesKey(key: string, { env, profile }: ClientSetup): boolean {
  const entrypoint = env.CLAUDE_CODE_ENTRYPOINT;
  if (entrypoint && entrypoint !== "cli" && entrypoint !== "claude-vscode") return true;
  const answers = parseJson(KeyAnswers, readText(globalConfigPath(profile)))?.customApiKeyResponses;
  const ending = key.trim().slice(-20);
  return answers?.approved?.includes(ending) || (!entrypoint && !answers?.rejected?.includes(ending));
}

// The most local file that has the key decides, and an empty value there turns the helper off.
function hasKeyHelper({ profile, folder }: ClientSetup): boolean {
  // If overkit cannot read a file, neither can the client.
  const helpers = settingsPaths(profile, folder).map((path) => unlessItFails(() => readSettings(path).apiKeyHelper));
  return Boolean(helpers.find((helper) => helper !== undefined));
}

/** The keys of settings.json that outrank the login: "apiKeyHelper", "env.ANTHROPIC_API_KEY" and the like. */
export function settingsLoginOverrides(profile: Profile): string[] {
  return overridesIn(userSettingsPath(profile));
}

/** The same from every file that a run in `cwd` reads. A headless run reads a project's settings without asking. */
export function headlessLoginOverrides(profile: Profile, cwd: string): { key: string; path: string }[] {
  const paths = [userSettingsPath(profile), globalConfigPath(profile), ...projectSettingsPaths(cwd)];
  return paths.flatMap((path) => overridesIn(path).map((key) => ({ key, path })));
}

function overridesIn(path: string): string[] {
  const { apiKeyHelper, env = {} } = readSettings(path);
  const variables = setLoginOverrides(env).map((name) => `env.${name}`);
  return apiKeyHelper ? ["apiKeyHelper", ...variables] : variables;
}
