// Runs Claude Code on the user's terminal, and runs it again when the session asks for a successor.
import { existsSync, realpathSync } from "node:fs";
import { lastingFlags, neededDescriptors, requireClaude } from "../../clients/claude/client.ts";
import type { Context, Environment } from "../../core/context.ts";
import { quietly } from "../../core/failures.ts";
import { onSignals, runAttached } from "../../core/subprocess.ts";
import { truncate } from "../../core/text.ts";
import { processRef } from "../../os/processes.ts";
import { environmentFor } from "./place.ts";
import {
  LAUNCHER_VARIABLE,
  launcherName,
  PACKAGE_VARIABLE,
  PROJECT_VARIABLE,
  type Relaunch,
  takeRelaunch,
} from "./relaunch.ts";

const FIRST_PROMPT = "Continue from the handoff.";
const TITLE_COLUMNS = 60;

/** Returns the last session's exit code. With `accountId`, the sessions are pinned to that account, which `project` may have chosen. */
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
  let following = project;
  const start = (args: string[], env: Environment, relaunch?: Relaunch): Promise<number> =>
    runAttached(ctx, [claude, ...args], {
      env: {
        ...env,
        [LAUNCHER_VARIABLE]: launcherName(self),
        [PACKAGE_VARIABLE]: relaunch?.packageId,
        [PROJECT_VARIABLE]: following,
      },
      cwd: relaunch && otherFolder(ctx, relaunch.folder),
      descriptors: neededDescriptors(args, env),
    });
  const takeRequest = (): Promise<Relaunch | undefined> => quietly(ctx, "relaunch", () => takeRelaunch(ctx, self));
  // A launcher that was killed may have left a request under this process id.
  await takeRequest();
  let pinnedTo = accountId;
  let code = await start(argv, await environmentFor(ctx, pinnedTo));
  while (true) {
    const relaunch = await takeRequest();
    const isAttended = !isEnding && ctx.isTerminal("stdin") && ctx.isTerminal("stdout");
    const args = relaunch && isAttended && (await successorArguments(ctx, relaunch));
    if (!args) return code;
    const { autoAccountId, recordSessionMove } = await import("../../features/projects/assign.ts");
    const projectAccount = (): Promise<string | undefined> =>
      quietly(ctx, "relaunch", () => autoAccountId(ctx, following));
    // The session may have moved with its project since it began.
    pinnedTo = (await projectAccount()) ?? pinnedTo;
    if (relaunch.accountId) await quietly(ctx, "relaunch", () => recordSessionMove(ctx, pinnedTo, relaunch));
    pinnedTo = relaunch.accountId ?? pinnedTo;
    if (pinnedTo !== (await projectAccount())) following = undefined;
    code = await start([...lastingFlags(argv), ...args], await environmentFor(ctx, pinnedTo), relaunch);
  }
}

// Nothing when the package has since been loaded by /clear, or cancelled.
async function successorArguments(ctx: Context, relaunch: Relaunch): Promise<string[] | undefined> {
  if (!relaunch.packageId) return ["--resume", relaunch.sessionId];
  const { pendingHandoffs } = await import("../../features/handoff/store.ts");
  const handoff = pendingHandoffs(ctx).find(({ id }) => id === relaunch.packageId);
  return handoff && ["--name", `↪ ${truncate(handoff.goal, TITLE_COLUMNS)}`, "--", FIRST_PROMPT];
}

// A session started with --worktree worked in another folder, which the client may have removed on exit.
function otherFolder(ctx: Context, folder: string): string | undefined {
  return existsSync(folder) && realpathSync(folder) !== ctx.cwd ? folder : undefined;
}
