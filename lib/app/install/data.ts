// The logins and the data folder at install and uninstall: registering the current login, refusing a downgrade that
// could not read the data, and purging.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { type Account, accountName, homeOf } from "../../accounts/logins/account.ts";
import { addCurrentLogin } from "../../accounts/logins/add.ts";
import { sharingOf } from "../../accounts/logins/home.ts";
import { hasClaudeSwap } from "../../accounts/logins/other-manager.ts";
import { accountOfProfile, accountsIfAny, readRoster } from "../../accounts/logins/roster.ts";
import { settle } from "../../accounts/logins/settle.ts";
import { deleteSpare, setAsideProfiles } from "../../accounts/logins/spares.ts";
import { STATE } from "../../accounts/logins/state.ts";
import { REPOSITORIES } from "../../accounts/usage/repositories.ts";
import { SESSIONS } from "../../accounts/usage/session-profile.ts";
import { findClaude } from "../../clients/claude/client.ts";
import { callerProfile, defaultProfile } from "../../clients/claude/profile.ts";
import { deleteStore } from "../../clients/claude/store.ts";
import type { Context } from "../../core/context.ts";
import { databasePath, isFromNewerVersion } from "../../core/database.ts";
import { describeExpected, KitError } from "../../core/errors.ts";
import { removeDeadLinks } from "../../core/shared-folder.ts";
import { shellQuote, shownPath } from "../../core/text.ts";
import { ARTIFACTS } from "../../features/artifacts/catalog.ts";
import { HANDOFFS } from "../../features/handoff/store.ts";
import { QUEUE } from "../../features/overnight/queue.ts";
import { LEDGER } from "../../features/spend/ledger.ts";
import { HERD } from "../../features/subagents/store.ts";
import type { Part } from "../../services/installer/part.ts";

/** The first account's name, unless the user gives another. */
export const FIRST_ALIAS = "main";

export const loginsPart: Part = {
  name: "Logins",

  async afterInstall(ctx, { alias }) {
    const lines = await registerCurrentLogin(ctx, alias);
    const roster = readRoster(ctx);
    const own = callerProfile(ctx);
    if (!own.isDefault && !accountOfProfile(roster, own)) {
      const adopt = `overkit add --dir ${shellQuote(own.dir)}`;
      lines.push(
        `CLAUDE_CONFIG_DIR is set, and swaps happen in ${shownPath(ctx, defaultProfile(ctx).dir)}, where an account is live. Move the settings that you need there, unset it, and keep its login with: ${adopt}`,
      );
    }
    if (!findClaude(ctx)) lines.push("Claude Code is not on PATH. Install it: npm i -g @anthropic-ai/claude-code");
    if (roster.accounts.length < 2 && !hasClaudeSwap(ctx))
      lines.push("Next, add an account: overkit add --login --alias personal");
    return lines;
  },

  // This is the last chance to finish an interrupted switch and to return a login to its account's folder.
  async beforeUninstall(ctx) {
    if (!existsSync(ctx.paths.data)) return [];
    await settle(ctx);
    const { live } = readRoster(ctx);
    if (!live) return [];
    const stays = `Claude Code stays signed in as ${accountName(live)}.`;
    return [live.adopted ? `${stays} A login lives in one place, so ${live.home} will ask you to /login.` : stays];
  },

  afterUninstall(ctx) {
    for (const account of accountsIfAny(ctx)) if (account.adopted) removeDanglingLinks(ctx, account);
  },

  async purge(ctx) {
    for (const account of accountsIfAny(ctx)) {
      await deleteSpare(ctx, account.id);
      if (!account.adopted) await deleteStore(ctx, homeOf(account));
    }
    for (const profile of setAsideProfiles(ctx)) await deleteStore(ctx, profile);
  },
};

// An adopted folder was given links into the default profile, and some of their targets have gone with overkit.
function removeDanglingLinks(ctx: Context, account: Account): void {
  const sharing = sharingOf(ctx, account);
  removeDeadLinks({ ...sharing, own: join(sharing.own, "skills"), shared: join(sharing.shared, "skills") });
  removeDeadLinks(sharing);
}

// Once there are accounts, a login that is not among them is one that the user has removed or not yet added.
async function registerCurrentLogin(ctx: Context, alias: string | undefined): Promise<string[]> {
  if (readRoster(ctx).accounts.length > 0) {
    return alias ? [`--alias names only a new first account. To rename one: overkit alias <account> ${alias}`] : [];
  }
  if (hasClaudeSwap(ctx)) {
    return ["claude-swap manages logins here, so none was registered. A login stops working if two programs renew it."];
  }
  try {
    const added = await addCurrentLogin(ctx, { alias: alias ?? FIRST_ALIAS });
    if (!added) return [];
    const { number, email } = added.account;
    const renaming = alias ? "" : ` To rename it: overkit alias ${number} work`;
    return [
      `Registered ${accountName({ number, email })} as account ${number}. It is called ${alias ?? FIRST_ALIAS}.${renaming}`,
    ];
  } catch (error) {
    return [`The current login was not registered. ${describeExpected(error)} Then run: overkit add`];
  }
}

export const DATABASES = [STATE, HANDOFFS, ARTIFACTS, HERD, QUEUE, LEDGER, SESSIONS, REPOSITORIES];

/** Stops a downgrade to a version that could not open the data, while the one that can is still in place. */
export function refuseNewerData(ctx: Context): void {
  const newer = DATABASES.find((spec) => isFromNewerVersion(ctx, spec));
  if (!newer) return;
  const message = `${databasePath(ctx, newer.name)} is from a newer overkit, and this one cannot read it.`;
  const fix = "Keep the newer one. To go back and lose what that file holds, move it away.";
  throw new KitError("MigrationError", message, fix);
}
