// Checks what the user has configured: overkit's settings, whatever outranks a login, and the global instructions.

import { join } from "node:path";
import { homeOf } from "../../../accounts/logins/account.ts";
import { accountOfProfile, readRoster } from "../../../accounts/logins/roster.ts";
import { JOINED_POOLS, unmatchedJoinNames } from "../../../accounts/routing/pools.ts";
import { readInstructions } from "../../../clients/claude/instructions.ts";
import { activeLoginOverrides, headlessLoginOverrides } from "../../../clients/claude/login-override.ts";
import { callerProfile, defaultProfile } from "../../../clients/claude/profile.ts";
import { whyIgnored } from "../../../clients/claude/user-settings.ts";
import { CODEX_LOGIN_OVERRIDES } from "../../../clients/codex/client.ts";
import { codexHomes } from "../../../clients/codex/homes.ts";
import type { Context } from "../../../core/context.ts";
import { followLinks } from "../../../core/files.ts";
import { readSetting, readSettingsFile } from "../../../core/settings.ts";
import { plural } from "../../../core/text.ts";
import type { Diagnosis, Problem } from "../../../services/installer/part.ts";
import { withExportedFolder } from "../../install/default-folder.ts";
import { SETTINGS } from "../../settings/table.ts";

const LIMIT_BYTES = 40 * 1024;

export function examineSettings(ctx: Context): Diagnosis {
  const path = ctx.paths.settings;
  const { settings, unknownKeys } = readSettingsFile(path, SETTINGS);
  const stored = settings.filter(({ isSet }) => isSet);
  const badValues = stored.flatMap(({ key, problem }) =>
    problem
      ? { problem: problem.replace(key, () => `${key} in ${path}`), fix: `Run: overkit config unset ${key}` }
      : [],
  );
  const unknown = unknownKeys.map((key) => ({
    problem: `"${key}" in ${path} is not a setting, and has no effect.`,
    fix: "Fix or delete it. For the names, run: overkit config list",
  }));
  const ignored = whyIgnored(defaultProfile(ctx));
  const unreadable = ignored ? [{ problem: ignored, fix: "Take out any comment or trailing comma." }] : [];
  return {
    summary: stored.length > 0 ? `${stored.length} set, all valid` : "the defaults",
    problems: [...badValues, ...unknown, ...poolJoinProblems(ctx), ...unreadable],
  };
}

function poolJoinProblems(ctx: Context): Problem[] {
  const joins = readSetting(ctx, JOINED_POOLS);
  return (joins ? unmatchedJoinNames(joins, readRoster(ctx).accounts) : []).map((name) => ({
    problem: `"${name}" in ${JOINED_POOLS.key} fits no single account, and joins nothing.`,
    fix: `Take a name from overkit list, and run: overkit config set ${JOINED_POOLS.key} <names>`,
  }));
}

export function examineOverrides(ctx: Context): Diagnosis {
  const roster = readRoster(ctx);
  const unset = (name: string, effect: string): Problem => ({
    problem: `${name} is set, and ${effect}.`,
    fix: `Take it out of your shell's start-up files, and run: unset ${name}`,
  });
  const own = callerProfile(ctx);
  const isUnknownFolder = !own.isDefault && !accountOfProfile(roster, own);
  const unknown = unset("CLAUDE_CONFIG_DIR", "names no account's folder, so no swap reaches sessions there");
  const profiles = [defaultProfile(ctx), ...roster.accounts.filter(({ adopted }) => adopted).map(homeOf)];
  const codexOverrides = codexHomes(ctx).length > 0 ? CODEX_LOGIN_OVERRIDES.filter((name) => ctx.env[name]) : [];
  return {
    summary: "nothing outranks the login",
    problems: [
      ...activeLoginOverrides(ctx).map((name) => unset(name, "outranks the account that you switch to")),
      ...codexOverrides.map((name) => unset(name, "can outrank the Codex account that you choose")),
      ...(isUnknownFolder ? [{ ...unknown, ...(withExportedFolder(ctx) && { fix: "Run: overkit install" }) }] : []),
      ...profiles
        .flatMap((profile) => headlessLoginOverrides(ctx, profile, ctx.cwd))
        .map(({ key, path }) => ({
          problem: `${key} in ${followLinks(path)} outranks the account that you switch to.`,
          fix: "Remove it from that file.",
        })),
    ],
  };
}

export function examineInstructions(ctx: Context): Diagnosis {
  const { files, missing } = readInstructions(join(defaultProfile(ctx).dir, "CLAUDE.md"), ctx.paths.home);
  const [largest] = files.toSorted((one, other) => other.bytes - one.bytes);
  if (!largest) return { problems: [] };
  const total = files.reduce((sum, { bytes }) => sum + bytes, 0);
  const summary = `${kilobytes(total)} in ${plural(files.length, "file")}`;
  const tooLarge = {
    problem: `Every session loads ${summary} of global instructions, which is past ${kilobytes(LIMIT_BYTES)}.`,
    fix: `Shorten them. The largest is ${largest.path}, with ${kilobytes(largest.bytes)}.`,
  };
  const dangling = missing.map(({ path, from }) => ({
    problem: `${from} imports ${path}, which does not exist.`,
    fix: "Make that file, or remove the import.",
  }));
  return { summary, problems: [...(total > LIMIT_BYTES ? [tooLarge] : []), ...dangling] };
}

function kilobytes(bytes: number): string {
  return `${Math.ceil(bytes / 1024)} KB`;
}
