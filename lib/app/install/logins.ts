import { existsSync, lstatSync, readlinkSync, rmSync } from "node:fs";
import { join } from "node:path";
import { type Account, accountName, homeOf } from "../../accounts/logins/account.ts";
import { addCurrentLogin } from "../../accounts/logins/add.ts";
import { hasClaudeSwap } from "../../accounts/logins/other-manager.ts";
import { accountOfProfile, readRoster } from "../../accounts/logins/roster.ts";
import { settle } from "../../accounts/logins/settle.ts";
import { deleteSpare, setAsideProfiles } from "../../accounts/logins/spares.ts";
import { findClaude } from "../../clients/claude/client.ts";
import { callerProfile, defaultProfile } from "../../clients/claude/profile.ts";
import { deleteStore } from "../../clients/claude/store.ts";
import type { Context } from "../../core/context.ts";
import { describeExpected } from "../../core/errors.ts";
import { listFolder, unlessMissing } from "../../core/files.ts";
import { shellQuote } from "../../core/text.ts";
import type { Part } from "../../services/installer/part.ts";

export const loginsPart: Part = {
  name: "Logins",

  async afterInstall(ctx) {
    const lines = await registerCurrentLogin(ctx);
    const roster = readRoster(ctx);
    const own = callerProfile(ctx);
    if (!own.isDefault && !accountOfProfile(roster, own)) {
      const adopt = `cswap add --dir ${shellQuote(own.dir)}`;
      lines.push(
        `CLAUDE_CONFIG_DIR is set, and swaps happen in ~/.claude. Unset it, and keep its login with: ${adopt}`,
      );
    }
    if (!findClaude(ctx)) lines.push("Claude Code is not on PATH. Install it: npm i -g @anthropic-ai/claude-code");
    if (roster.accounts.length < 2 && !hasClaudeSwap(ctx))
      lines.push("Next, add an account: cswap add --login --alias personal");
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
function removeDanglingLinks(ctx: Context, { home }: Account): void {
  for (const name of [...listFolder(home), "skills/overkit"]) {
    const link = join(home, name);
    const isDangling = unlessMissing(() => lstatSync(link))?.isSymbolicLink() && !existsSync(link);
    if (isDangling && readlinkSync(link) === join(defaultProfile(ctx).dir, name)) rmSync(link);
  }
}

// Reading the roster would make the data folder.
function accountsIfAny(ctx: Context): Account[] {
  return existsSync(ctx.paths.data) ? readRoster(ctx).accounts : [];
}

// Once there are accounts, a login that is not among them is one that the user has removed or not yet added.
async function registerCurrentLogin(ctx: Context): Promise<string[]> {
  if (readRoster(ctx).accounts.length > 0) return [];
  if (hasClaudeSwap(ctx)) {
    return ["claude-swap manages logins here, so none was registered. A login stops working if two programs renew it."];
  }
  try {
    const added = await addCurrentLogin(ctx);
    return added ? [`Registered ${accountName(added.account)} as account ${added.account.number}.`] : [];
  } catch (error) {
    return [`The current login was not registered. ${describeExpected(error)} Then run: cswap add`];
  }
}
