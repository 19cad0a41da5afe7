// What a profile's settings.json can put ahead of its login, in Claude Code 2.1.358.
import * as v from "valibot";
import { lenient, parseJson } from "../../core/json.ts";
import { setLoginOverrides } from "./login-override.ts";
import { globalConfigPath, type Profile } from "./profile.ts";
import { readSettingsText, userSettingsPath } from "./user-settings.ts";

const Settings = v.object({ apiKeyHelper: lenient(v.string()), env: lenient(v.record(v.string(), v.unknown())) });

/** The keys that outrank the login: "apiKeyHelper", "env.ANTHROPIC_API_KEY" and the like. */
export function settingsLoginOverrides(profile: Profile): string[] {
  return overridesIn(userSettingsPath(profile));
}

/** The same from every file that a run in `cwd` reads. A headless run reads a project's settings without asking. */
export function headlessLoginOverrides(profile: Profile, cwd: string): { key: string; path: string }[] {
  const project = ["settings.json", "settings.local.json"].map((name) => `${cwd}/.claude/${name}`);
  const paths = [userSettingsPath(profile), globalConfigPath(profile), ...project];
  return paths.flatMap((path) => overridesIn(path).map((key) => ({ key, path })));
}

function overridesIn(path: string): string[] {
  const { apiKeyHelper, env = {} } = parseJson(Settings, readSettingsText(path)) ?? {};
  const variables = setLoginOverrides(env).map((name) => `env.${name}`);
  return apiKeyHelper ? ["apiKeyHelper", ...variables] : variables;
}
