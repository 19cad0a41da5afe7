// Runs Claude Code on the user's terminal, and runs it again when the session asks for a handoff or a restart.

import { existsSync, realpathSync } from "node:fs";
import { type Account, accountName, homeOf } from "../../accounts/logins/account.ts";
import { reconcile } from "../../accounts/logins/reconcile.ts";
import { checkBeforeStart } from "../../accounts/logins/renewal.ts";
import { accountById } from "../../accounts/logins/roster.ts";
import { requireWorkingLogin } from "../../accounts/logins/switch.ts";
import { readyHome } from "../../accounts/usage/loan.ts";
import { whoPays } from "../../accounts/usage/payer.ts";
import { accountWarnings, settingsWarnings } from "../../accounts/usage/warnings.ts";
import { clientEnvironment, requireClaude } from "../../clients/claude/client.ts";
import { lastingFlags, neededDescriptors, startsSession } from "../../clients/claude/flags.ts";
import { activeLoginOverrides } from "../../clients/claude/login-override.ts";
import { callerProfile, defaultProfile } from "../../clients/claude/profile.ts";
import type { Context, Environment } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { quietly } from "../../core/failures.ts";
import { onSignals, runAttached } from "../../core/subprocess.ts";
import { truncate } from "../../core/text.ts";
import { FIRST_PROMPT } from "../../features/handoff/package.ts";
import { pendingHandoffs } from "../../features/handoff/store.ts";
import { autoAccountId, recordSessionMove } from "../../features/projects/assign.ts";
import { brokenClaim, describeClaim, requireInPool, requireOnePool } from "../../features/projects/boundary.ts";
import { launchClaims } from "../../features/projects/claims.ts";
import type { MappedFolder } from "../../features/projects/mappings.ts";
import { startingAccount } from "../../features/projects/place.ts";
import { processRef } from "../../os/processes.ts";
import {
  LAUNCHER_VARIABLE,
  launcherName,
  PACKAGE_VARIABLE,
  PROJECT_VARIABLE,
  type Relaunch,
  takeRelaunch,
} from "../../services/launch/relaunch.ts";

const TITLE_COLUMNS = 60;

/** Returns the last session's exit code. `accountId` pins the sessions, and `project` names the mapping that chose it. */
export async function launchClaude(
  ctx: Context,
  argv: string[],
  accountId?: string,
  project?: string,
): Promise<number> {
  const claude = requireClaude(ctx);
  const self = processRef(ctx.pid);
  let isEnding = false;
  using _endings = onSignals(["SIGTERM", "SIGHUP"], () => {
    isEnding = true;
  });
  let currentProject = project;
  const start = (args: string[], env: Environment, relaunch?: Relaunch): Promise<number> =>
    runAttached(ctx, [claude, ...args], {
      env: {
        ...env,
        [LAUNCHER_VARIABLE]: launcherName(self),
        [PACKAGE_VARIABLE]: relaunch?.packageId,
        [PROJECT_VARIABLE]: currentProject,
      },
      cwd: relaunch && otherFolder(ctx, relaunch.folder),
      descriptors: neededDescriptors(args, env),
    });
  const takeRequest = (): Promise<Relaunch | undefined> => quietly(ctx, "relaunch", () => takeRelaunch(ctx, self));
  // A launcher that was killed may have left a request under this process id.
  await takeRequest();
  let pinnedTo = accountId;
  if (pinnedTo === undefined) await checkBeforeStart(ctx, callerProfile(ctx), argv);
  let code = await start(argv, await environmentFor(ctx, pinnedTo));
  while (true) {
    const relaunch = await takeRequest();
    const isAttended = !isEnding && ctx.isTerminal("stdin") && ctx.isTerminal("stdout");
    const args = relaunch && isAttended && successorArguments(ctx, relaunch);
    if (!args) return code;
    const projectAccount = (): Promise<string | undefined> =>
      quietly(ctx, "relaunch", () => autoAccountId(ctx, currentProject));
    // The session may have moved with its project since it began.
    pinnedTo = (await projectAccount()) ?? pinnedTo;
    if (relaunch.accountId) await quietly(ctx, "relaunch", () => recordSessionMove(ctx, pinnedTo, relaunch));
    pinnedTo = relaunch.accountId ?? pinnedTo;
    if (pinnedTo !== (await projectAccount())) currentProject = undefined;
    if (pinnedTo === undefined) await checkBeforeStart(ctx, callerProfile(ctx));
    code = await start([...lastingFlags(argv), ...args], await environmentFor(ctx, pinnedTo), relaunch);
  }
}

// This returns nothing when the package has since been cancelled, or loaded by /clear.
function successorArguments(ctx: Context, relaunch: Relaunch): string[] | undefined {
  if (!relaunch.packageId) return ["--resume", relaunch.sessionId];
  const handoff = pendingHandoffs(ctx).find(({ id }) => id === relaunch.packageId);
  return handoff && ["--name", `↪ ${truncate(handoff.goal, TITLE_COLUMNS)}`, "--", FIRST_PROMPT];
}

// A session started with --worktree worked in another folder, which the client may have removed on exit.
function otherFolder(ctx: Context, folder: string): string | undefined {
  return existsSync(folder) && realpathSync(folder) !== ctx.cwd ? folder : undefined;
}

/** The environment of a session that is pinned to the account. With no account, the caller's own, untouched. */
async function environmentFor(ctx: Context, accountId: string | undefined): Promise<Environment> {
  if (accountId === undefined) return ctx.env;
  const account = accountById(ctx, accountId);
  if (!account)
    throw new KitError("AccountNotFoundError", "The session's account has been removed.", "See: cswap list");
  return clientEnvironment(ctx, await readyHome(ctx, account));
}

/** What the shell's `claude` does: a session that a mapping applies to is pinned, and anything else is left as typed. */
export async function launchHere(ctx: Context, argv: string[]): Promise<number> {
  const claims = startsSession(argv) ? launchClaims(ctx, argv) : [];
  if (!claims[0]) return await launchClaude(ctx, argv);
  if (!callerProfile(ctx).isDefault) {
    const broken = brokenClaim(ctx, claims, whoPays(ctx, await reconcile(ctx)).account);
    if (!broken) return await launchClaude(ctx, argv);
    await ctx.notice(`${describeClaim(ctx, broken)}, so CLAUDE_CONFIG_DIR is left out.`);
  }
  return await runMapped(ctx, claims[0], argv, {});
}

export async function runMapped(
  ctx: Context,
  claim: MappedFolder,
  argv: string[],
  { force }: { force?: boolean },
): Promise<number> {
  return await runPinned(ctx, await startingAccount(ctx, claim, argv), argv, { force, project: claim.key });
}

/** Runs Claude Code in the account's home, after warning of anything that may stop it. `force` tries a dead login too. */
export async function runPinned(
  ctx: Context,
  account: Account,
  argv: string[],
  { force, project }: { force?: boolean; project?: string },
): Promise<number> {
  const claims = startsSession(argv) ? launchClaims(ctx, argv) : [];
  requireOnePool(ctx, claims);
  requireInPool(ctx, claims, account);
  if (!force) requireWorkingLogin(account, ctx.now());
  const warnings = [
    ...activeLoginOverrides(ctx).map((name) => `${name} is left out, so that ${accountName(account)} is used.`),
    ...settingsWarnings(account.adopted ? homeOf(account) : defaultProfile(ctx)),
    ...accountWarnings(ctx, account),
  ];
  for (const warning of warnings) await ctx.notice(warning);
  return await launchClaude(ctx, argv, account.id, project);
}
