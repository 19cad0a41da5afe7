// Ends a session that has saved a package or asked for a restart: the account switch, the relaunch and the exit.
import { type Account, accountName } from "../../accounts/logins/account.ts";
import { accountById } from "../../accounts/logins/roster.ts";
import type { HookInput, HookReply } from "../../clients/claude/hook-protocol.ts";
import { findCodex } from "../../clients/codex/client.ts";
import type { Context } from "../../core/context.ts";
import { describeError, KitError } from "../../core/errors.ts";
import { plural } from "../../core/text.ts";
import { hasElapsed } from "../../core/time.ts";
import type { ProcessRef } from "../../os/processes.ts";
import { choiceOf, isInstalled } from "../../services/installer/manifest.ts";
import { currentLauncher, requestRelaunch, takeRelaunch } from "../../services/launch/relaunch.ts";
import { checkSwitchable, switchFromSession } from "../swap/manual-switch.ts";
import { WAITS_FOR } from "./load.ts";
import { clientProcess, type Origin, type PendingExit, readLastTurn, writePendingExit } from "./session.ts";
import { pendingFor, updateHandoff } from "./store.ts";

// This is only a warning, because an editor's session may have a shorter PATH than the user's terminal.
const NO_CODEX =
  "Codex is not on PATH. If it is not installed, run: npm i -g @openai/codex && overkit install --codex\n";
const NO_HOOKS = "Codex loads a handoff only with overkit's hooks. First run: overkit install --codex\n";

const ENDS_WITH_TURN = "This session ends with this turn, and the next one starts by itself.";

export type HandoffTarget =
  /** The account that the session is on, if that is known. */
  | { kind: "stay"; account?: Account }
  /** Another account becomes the live one. */
  | { kind: "switch"; account: Account }
  /** A pinned session's successor starts in the other account's home, and nothing else moves. */
  | { kind: "pin"; account: Account }
  /** The next Codex session in this folder. This one stays as it is. */
  | { kind: "codex"; account?: undefined }
  /** A background session on another machine. This one stays as it is. */
  | { kind: "machine"; host: string; account?: undefined };

type ExitPlan = { target: HandoffTarget; now: boolean; force: boolean; packageId?: string };

/** Arranges the switch, the relaunch and the end of the session, and returns what the user should know. */
export async function arrangeExit(ctx: Context, origin: Origin, plan: ExitPlan): Promise<string> {
  const { sessionId, folder, launcher, isInTurn } = origin;
  const { target, packageId, force } = plan;
  if (target.kind === "machine" || (target.kind === "codex" && !packageId)) {
    const [name, word] = target.kind === "machine" ? [target.host, target.host] : ["Codex", "codex"];
    throw new KitError("UsageError", `${name} cannot reopen this conversation.`, `Type: /handoff ${word}`);
  }
  if (target.kind === "codex") {
    if (sessionId) cancelExit(ctx, sessionId);
    const lacksHooks = isInstalled(ctx) && !choiceOf(ctx, "codex");
    const warning = findCodex(ctx) ? (lacksHooks ? NO_HOOKS : "") : NO_CODEX;
    return `${warning}Start \`codex\` in this folder and send a prompt within 10 minutes.`;
  }
  const lines: string[] = [];
  const exit: PendingExit = { at: ctx.now(), packageId, isEnding: plan.now && launcher !== undefined, force };
  try {
    if (target.kind === "switch" && isInTurn) {
      checkSwitchable(ctx, target.account, { force, sessionId });
      exit.switchTo = target.account.id;
      lines.push(`The account changes to ${accountName(target.account)} when this turn ends.`);
    } else if (target.kind === "switch") lines.push(await switchFromSession(ctx, target.account, { force, sessionId }));
  } catch (error) {
    if (!packageId) throw error;
    lines.push(`The account has not changed. ${describeError(error)}`);
    exit.isEnding = false;
  }
  if (target.kind === "pin") lines.push(`The next session is pinned to ${accountName(target.account)}.`);
  if (sessionId) writePendingExit(ctx, sessionId, exit);
  const accountId = target.kind === "pin" ? target.account.id : undefined;
  if (sessionId && launcher) requestRelaunch(ctx, launcher, { sessionId, folder, packageId, accountId });
  if (!exit.isEnding || !sessionId) lines.push(howToContinue(origin, plan));
  else lines.push(whyStillOpen(ctx, sessionId, exit) ?? (isInTurn ? ENDS_WITH_TURN : endSession(origin.client)));
  return lines.join("\n");
}

/** Runs at the end of a turn, and returns what to tell the user. */
export async function finishTurn(ctx: Context, sessionId: string, exit: PendingExit): Promise<string> {
  const lines: string[] = [];
  try {
    if (exit.switchTo) lines.push(await makeDeferredSwitch(ctx, sessionId, exit));
  } catch (error) {
    writePendingExit(ctx, sessionId, { ...exit, switchTo: undefined, isEnding: false });
    return `The account has not changed. ${describeError(error)}`;
  }
  if (exit.isEnding) lines.push(whyStillOpen(ctx, sessionId, exit) ?? endSession(clientProcess(ctx)));
  return lines.join("\n");
}

/** Runs when the session ends, by /clear too. An interrupted turn has no Stop hook, so its switch is made here. */
export async function finishSession(ctx: Context, input: HookInput, exit: PendingExit): Promise<void> {
  const handoff = pendingFor(ctx, input.session_id);
  if (handoff) updateHandoff(ctx, handoff, { waitingSince: ctx.now() });
  // The process goes on with another conversation, which is not the one to relaunch.
  if (input.reason === "clear" || input.reason === "resume") dropRelaunch(ctx);
  if (exit.switchTo) await makeDeferredSwitch(ctx, input.session_id, exit);
  writePendingExit(ctx, input.session_id, undefined);
}

/** Runs when the user sends another prompt. The session stays open, and after ten minutes its package expires. */
export function keepSessionOpen(ctx: Context, sessionId: string, exit: PendingExit): HookReply | undefined {
  if (hasElapsed(exit.at, WAITS_FOR, ctx.now())) {
    const handoff = pendingFor(ctx, sessionId);
    if (handoff) updateHandoff(ctx, handoff, { state: "expired" });
    cancelExit(ctx, sessionId);
    const message = "The work has gone on, so the saved handoff is set aside. See /handoff history, or /handoff again.";
    if (handoff) return { message };
    return !exit.packageId && currentLauncher(ctx)
      ? { message: "The work has gone on, so the restart is off." }
      : undefined;
  }
  if (!exit.isEnding) return undefined;
  writePendingExit(ctx, sessionId, { ...exit, isEnding: false });
  return { message: "This session stays open. The next one starts when you exit." };
}

export function cancelExit(ctx: Context, sessionId: string): void {
  writePendingExit(ctx, sessionId, undefined);
  dropRelaunch(ctx);
}

function dropRelaunch(ctx: Context): void {
  const launcher = currentLauncher(ctx);
  if (launcher) takeRelaunch(ctx, launcher);
}

async function makeDeferredSwitch(ctx: Context, sessionId: string, exit: PendingExit): Promise<string> {
  writePendingExit(ctx, sessionId, { ...exit, switchTo: undefined });
  const account = accountById(ctx, exit.switchTo);
  if (!account) throw new KitError("AccountNotFoundError", "The account to switch to has been removed.");
  // Other sessions were checked when the package was saved.
  return await switchFromSession(ctx, account, { force: true, sessionId });
}

// A background task may be a server, which never ends, so this promises no end.
function whyStillOpen(ctx: Context, sessionId: string, { force }: PendingExit): string | undefined {
  const running = readLastTurn(ctx, sessionId)?.backgroundTasks ?? 0;
  if (running === 0 || force) return undefined;
  const reason = `This session stays open for ${plural(running, "background task")}.`;
  return `${reason} To stop that work and go on now, exit, or give the command again with \`force\`.`;
}

function endSession(client: ProcessRef | undefined): string {
  if (!client) return "Exit, and the next session starts by itself.";
  // On SIGTERM the client saves its transcript, runs its SessionEnd hooks and restores the terminal.
  process.kill(client.pid, "SIGTERM");
  return "This session is ending, and the next one starts by itself.";
}

function howToContinue({ sessionId, launcher }: Origin, { packageId, now, target }: ExitPlan): string {
  if (!sessionId) return "The next session that starts in this folder within 10 minutes loads it.";
  if (launcher && !packageId) return "Exit, and this conversation reopens by itself.";
  if (target.kind === "pin") return "Exit, and that session starts by itself.";
  if (launcher) return "Type /clear to go on from it here, or exit for a new session that does.";
  const why = now ? "This session was not started by the shell's `claude` wrapper, so it stays open. " : "";
  if (!packageId) return `${why}Exit, and run: claude --resume ${sessionId}`;
  return `${why}Type /clear to go on from it here, or exit and start a session in this folder within 10 minutes.`;
}
