// What the Python ccherd 0.2 and 0.3 keep. Its accounts are config folders, which are adopted where they are.
import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import * as v from "valibot";
import { setAlias } from "../../accounts/logins/registration.ts";
import { readRoster } from "../../accounts/logins/roster.ts";
import { defaultProfile } from "../../clients/claude/profile.ts";
import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { readText } from "../../core/files.ts";
import { lenient, parseJson } from "../../core/json.ts";
import { expandPath } from "../../core/paths.ts";
import { shownPath } from "../../core/text.ts";
import { adoptFolders, describeFolders, foldersOfFamily, updateChoices } from "../../features/subagents/folders.ts";
import { FIVE_HOUR_LIMIT, WEEKLY_LIMIT, WHEN_SATURATED } from "../../features/subagents/settings.ts";
import type { MigrationStep, ReplacedTool } from "./steps.ts";
import { copySetting, retireFiles, retirePythonCommand, usableAlias } from "./steps.ts";

const POLICY = { "five-hour-limit": FIVE_HOUR_LIMIT, "weekly-limit": WEEKLY_LIMIT, "when-saturated": WHEN_SATURATED };
const SKILL_SIGNATURE = /^# Agents across Claude accounts \(`ccherd`\)/m;

const Organization = v.object({ uuid: v.string() });
const Config = v.object({
  dirs: v.optional(v.array(v.string()), []),
  schemas: v.optional(v.array(v.string()), []),
  organizations: lenient(v.array(Organization)),
  organization: lenient(Organization),
  policy: lenient(v.record(v.string(), v.unknown())),
});

type Setup = {
  path: string;
  dirs: string[];
  families: string[];
  organizations: string[];
  policy: Record<string, unknown>;
};

export const ccherd: ReplacedTool = {
  name: "ccherd",
  plan(ctx) {
    const setup = readSetup(ctx);
    const skills = (setup?.dirs ?? [defaultProfile(ctx).dir]).map((dir) => join(dir, "skills/ccherd/SKILL.md"));
    const replacing = retireFiles(ctx, skills, SKILL_SIGNATURE).map(
      ({ what, run }): MigrationStep => ({
        what: `${what}, and install overkit's`,
        run(backup) {
          updateChoices(ctx, { hasUserSkill: true });
          return run(backup);
        },
      }),
    );
    return [...replacing, ...(setup ? [takeSetup(ctx, setup)] : []), ...retirePythonCommand(ctx, "ccherd", "ccherd")];
  },
};

function readSetup({ env, paths }: Context): Setup | undefined {
  const expand = (typed: string): string => expandPath(typed, paths.home, paths.home);
  const path = expand(env.CCHERD_CONFIG || join(paths.userConfig, "ccherd/config.json"));
  if (!existsSync(path)) return undefined;
  const config = parseJson(Config, readText(path));
  if (!config)
    throw new KitError("MigrationError", `${path} is not a config that overkit can read.`, "Fix it, or move it away.");
  const families = config.schemas.map(expand);
  const dirs = [expand(".claude"), ...config.dirs.map(expand), ...families.flatMap(foldersOfFamily)];
  return {
    path,
    families,
    dirs: [...new Set(dirs)].filter((dir) => existsSync(dir)),
    organizations: (config.organizations ?? [config.organization]).flatMap((one) => one?.uuid ?? []),
    policy: config.policy ?? {},
  };
}

function takeSetup(ctx: Context, setup: Setup): MigrationStep {
  const shown = setup.dirs.map((dir) => shownPath(ctx, dir));
  return {
    what: `Take its limits and organizations, and adopt its folders where they are: ${shown.join(", ")}`,
    async run(backup) {
      await takeFolders(ctx, setup);
      const messages: string[] = [];
      for (const [key, setting] of Object.entries(POLICY))
        messages.push(...(await copySetting(ctx, setting, setup.policy[key])));
      backup.take(setup.path);
      return messages;
    },
  };
}

async function takeFolders(ctx: Context, { dirs, families, organizations }: Setup): Promise<void> {
  const folders = await describeFolders(ctx, dirs);
  const seats = [...readRoster(ctx).accounts, ...folders.flatMap(({ login }) => login ?? [])];
  const known = [...new Set(seats.map(({ organizationUuid }) => organizationUuid))];
  const unwantedOrganizations = organizations.length > 0 ? known.filter((uuid) => !organizations.includes(uuid)) : [];
  await adoptFolders(ctx, folders, { families, unwantedOrganizations });
  // ccherd calls the account in ~/.claude-work "work".
  for (const account of readRoster(ctx).accounts.filter(({ home, alias }) => dirs.includes(home) && !alias)) {
    const label = basename(account.home).replace(/^\.claude-|^\./, "");
    setAlias(ctx, account, usableAlias(label, readRoster(ctx).accounts));
  }
}
