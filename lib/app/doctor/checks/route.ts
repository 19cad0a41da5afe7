import { allProfiles, readRoster } from "../../../accounts/logins/roster.ts";
import { liveSessions } from "../../../clients/claude/sessions.ts";
import type { Context } from "../../../core/context.ts";
import { readSetting } from "../../../core/settings.ts";
import { hasFunctionHooks, lastHadFunctionHooks } from "../../../features/swap/function-hooks.ts";
import { INSTANT_SWAP } from "../../../features/swap/settings.ts";
import { usesKeychain } from "../../../os/keychain.ts";
import { isInstalled } from "../../../services/installer/manifest.ts";
import type { Diagnosis } from "../../../services/installer/problem.ts";

/** Says how work gets past a limit here. Neither route is a problem, since the user may have no say in it. */
export default function examineRoute(ctx: Context): Diagnosis {
  return { summary: isInstalled(ctx) ? describeRoute(ctx) : undefined, problems: [] };
}

function describeRoute(ctx: Context): string {
  if (!readSetting(ctx, INSTANT_SWAP)) return "work stops, because the instant swap is off";
  const open = allProfiles(ctx, readRoster(ctx))
    .flatMap(liveSessions)
    .filter(({ entrypoint = "cli" }) => entrypoint === "cli");
  const without = open.filter((session) => !hasFunctionHooks(ctx, session)).length;
  const areOn = open.length > 0 ? without === 0 : lastHadFunctionHooks(ctx);
  if (areOn === undefined) return "not known until a session has sent a prompt";
  if (!areOn) {
    const where = open.length > 0 ? `${without} of ${open.length} open sessions` : "the last session";
    return `work moves ahead of it, or is woken after it: function hooks did not load in ${where}`;
  }
  if (usesKeychain(ctx)) return "work moves ahead of it, as logins are in a keychain; a refused request is resent";
  return "the request is resent on another account (function hooks are on)";
}
