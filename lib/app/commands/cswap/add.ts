import { accountName } from "../../../accounts/logins/account.ts";
import {
  type Added,
  addCurrentLogin,
  adoptFolder,
  announceAdded,
  NAMING_FLAGS,
  parseNaming,
} from "../../../accounts/logins/add.ts";
import type { Naming } from "../../../accounts/logins/registration.ts";
import { accountOfProfile, readRoster } from "../../../accounts/logins/roster.ts";
import { signIn } from "../../../accounts/logins/sign-in.ts";
import { callerProfile, defaultProfile } from "../../../clients/claude/profile.ts";
import { defineCommand } from "../../../core/command.ts";
import type { Context } from "../../../core/context.ts";
import { KitError } from "../../../core/errors.ts";
import { expandPath } from "../../../core/paths.ts";

export default defineCommand({
  summary: "Register the current login, sign in to another account, or adopt a config folder",
  examples: ["cswap add --alias work", "cswap add --login --alias personal", "cswap add --dir ~/.claude-client"],
  args: {
    ...NAMING_FLAGS,
    login: { type: "boolean", description: "Sign in to another account, leaving the live one alone" },
    email: { type: "string", description: "With --login: the address to start the sign-in page with" },
    dir: { type: "string", valueHint: "FOLDER", description: "Adopt this CLAUDE_CONFIG_DIR where it is" },
  },
  async run(ctx, { args }) {
    const { login, email, dir } = args;
    if (login && dir !== undefined) throw new KitError("UsageError", "Give either --login or --dir.");
    if (!login && email !== undefined) throw new KitError("UsageError", "--email goes with --login.");
    if (dir === "") throw new KitError("UsageError", "--dir needs a folder.");
    const naming = parseNaming(args);
    if (login) await announceAdded(ctx, await signIn(ctx, { naming, email }));
    else if (dir) await announceAdded(ctx, await adoptFolder(ctx, expandPath(dir, ctx.paths.home, ctx.cwd), naming));
    else await announceAdded(ctx, await addLoginOfShell(ctx, naming));
  },
});

// The current login is the one that `claude` would use if it were typed here.
async function addLoginOfShell(ctx: Context, naming: Naming): Promise<Added> {
  const profile = callerProfile(ctx);
  const dir = expandPath(profile.dir, ctx.paths.home, ctx.cwd);
  if (dir === defaultProfile(ctx).dir) {
    const added = await addCurrentLogin(ctx, naming);
    if (added) return added;
    throw new KitError("ConfigError", "Claude Code is not signed in.", "Sign in with: cswap add --login");
  }
  const pinned = accountOfProfile(readRoster(ctx), profile);
  if (pinned) {
    throw new KitError(
      "ValidationError",
      `This shell is pinned to ${accountName(pinned)}, which is already account ${pinned.number}.`,
      "For another account run: cswap add --login. For the default login: env -u CLAUDE_CONFIG_DIR cswap add",
    );
  }
  await ctx.notice(`CLAUDE_CONFIG_DIR is set, so the login to register is the one in ${dir}.`);
  return await adoptFolder(ctx, dir, naming);
}
