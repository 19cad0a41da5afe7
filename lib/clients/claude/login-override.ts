// What Claude Code 2.1.358 uses instead of a profile's stored login.

import * as v from "valibot";
import type { Context, Environment } from "../../core/context.ts";
import { unlessItFails } from "../../core/errors.ts";
import { leadsTo, readText } from "../../core/files.ts";
import { lenient, parseJson } from "../../core/json.ts";
import { usesKeychain } from "../../os/keychain.ts";
import { argumentsOf, environmentOf } from "../../os/processes.ts";
import { callerProfile, globalConfigPath, type Profile } from "./profile.ts";
import {
  managedSettingsPaths,
  projectSettingsPaths,
  readSettings,
  sessionSettings,
  userSettingsPath,
} from "./user-settings.ts";

/** What decides a client's login. In a shell, `env` has no CLAUDE_CODE_ENTRYPOINT. */
export type ClientSetup = { env: Environment; profile: Profile; folder?: string; argv?: string[] };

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

/** `pid` is the client's process, if a session is calling. */
export function callerSetup(ctx: Context, pid = Number(ctx.env.CLAUDE_PID)): ClientSetup {
  const argv = pid ? unlessItFails(() => argumentsOf(pid)) : undefined;
  return { env: ctx.env, profile: callerProfile(ctx), folder: ctx.env.CLAUDE_PROJECT_DIR, argv };
}

/** The name of what pays instead of the stored login, such as "Bedrock" or "API key". */
export function overridingPayer(ctx: Context, setup: ClientSetup): string | undefined {
  // The desktop app hands its own login to the client, which then ignores keys.
  if (setup.env.CLAUDE_CODE_ENTRYPOINT?.includes("desktop")) return DESKTOP_APP;
  const [variable] = activeLoginOverrides(ctx, setup);
  if (variable) return PAYERS[variable];
  // The strongest settings that have the key decide, and an empty value there turns the helper off.
  const helpers = sessionSettings(ctx, setup.profile, setup.folder, setup.argv).flatMap(
    (one) => one.apiKeyHelper ?? [],
  );
  return helpers[0] ? API_KEY : undefined;
}

/** The client hides CLAUDE_CODE_OAUTH_TOKEN from what it runs, but the system shows what the client was started with. */
export function hasHiddenToken(ctx: Context, { profile, folder = ctx.cwd, argv }: ClientSetup): boolean {
  const variables = unlessItFails(() => environmentOf(Number(ctx.env.CLAUDE_PID))) ?? [];
  return (
    variables.some((one) => /^CLAUDE_CODE_OAUTH_TOKEN(_FILE_DESCRIPTOR)?=./.test(one)) ||
    sessionSettings(ctx, profile, folder, argv).some(({ env }) => env?.CLAUDE_CODE_OAUTH_TOKEN)
  );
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

/** The keys of settings.json that outrank the login: "apiKeyHelper", "env.ANTHROPIC_API_KEY" and the like. */
export function settingsLoginOverrides(profile: Profile): string[] {
  return overridesIn(userSettingsPath(profile));
}

/** The same from every file that a run in `cwd` reads. A headless run reads a project's settings without asking. */
export function headlessLoginOverrides(ctx: Context, profile: Profile, cwd: string): { key: string; path: string }[] {
  const paths = [
    userSettingsPath(profile),
    globalConfigPath(profile),
    ...projectSettingsPaths(cwd),
    ...managedSettingsPaths(ctx),
  ];
  return paths.flatMap((path) => overridesIn(path).map((key) => ({ key, path })));
}

function overridesIn(path: string): string[] {
  const { apiKeyHelper, env = {} } = unlessItFails(() => readSettings(path)) ?? {};
  const variables = setLoginOverrides(env).map((name) => `env.${name}`);
  return apiKeyHelper ? ["apiKeyHelper", ...variables] : variables;
}
