// From a saved package, or a request to restart, to the end of the session.
import { type Account, accountName } from "../../accounts/logins/account.ts";
import { accountById } from "../../accounts/logins/roster.ts";
import type { HookInput, HookReply } from "../../clients/claude/hook-protocol.ts";
import { findCodex } from "../../clients/codex/client.ts";
import type { Context } from "../../core/context.ts";
import { describeError, KitError } from "../../core/errors.ts";
import { plural } from "../../core/text.ts";
import { hasElapsed } from "../../core/time.ts";
import type { ProcessRef } from "../../os/processes.ts";
import { currentLauncher, requestRelaunch, takeRelaunch } from "../../services/launch/relaunch.ts";
import { checkSwitchable, switchFromSession } from "../swap/switch-to.ts";
import { WAITS_FOR } from "./load.ts";
import { clientProcess, type Departure, type Origin, readLastTurn, writeDeparture } from "./session.ts";
import { pendingFor, updateHandoff } from "./store.ts";

// No reason to refuse: an editor's session may have a shorter PATH than the terminal in which Codex will start.
const NO_CODEX = "Codex is not on PATH. If it is not installed, run: npm i -g @openai/codex && overkit install\n";

export type Target =
  /** The account that the session is on, if that is known. */
  | { kind: "stay"; account?: Account }
  /** The default profile changes hands. */
  | { kind: "switch"; account: Account }
  /** A pinned session's successor starts in the other account's home, and nothing else moves. */
  | { kind: "pin"; account: Account }
  /** The next Codex session in this folder. This one stays as it is. */
  | { kind: "codex"; account?: undefined }
  /** A background session on another machine. This one stays as it is. */
  | { kind: "machine"; host: string; account?: undefined };

export type Plan = { target: Target; now: boolean; force: boolean; packageId?: string };

/** Arranges the switch, the relaunch and the end of the session, and returns what the user should know. */
export async function depart(ctx: Context, origin: Origin, plan: Plan): Promise<string> {
  const { sessionId, folder, launcher, isInTurn } = origin;
  const { target, packageId } = plan;
  if (target.kind === "machine") {
    throw new KitError(
      "UsageError",
      `${target.host} cannot reopen this conversation.`,
      `Type: /handoff ${target.host}`,
    );
  }
  if (target.kind === "codex") {
    if (!packageId) throw new KitError("UsageError", "Codex cannot reopen this conversation.", "Type: /handoff codex");
    if (sessionId) callOff(ctx, sessionId);
    return `${findCodex(ctx) ? "" : NO_CODEX}Start \`codex\` in this folder and send a prompt within 10 minutes.`;
  }
  const lines: string[] = [];
  const departure: Departure = { at: ctx.now(), packageId, isEnding: plan.now && launcher !== undefined };
  try {
    if (target.kind === "switch") lines.push(await switchInTime(ctx, origin, target.account, plan.force));
    if (target.kind === "switch" && isInTurn) departure.switchTo = target.account.id;
  } catch (error) {
    if (!packageId) throw error;
    lines.push(`The account has not changed. ${describeError(error)}`);
    departure.isEnding = false;
  }
  if (target.kind === "pin") lines.push(`The next session is pinned to ${accountName(target.account)}.`);
  if (sessionId) writeDeparture(ctx, sessionId, departure);
  const accountId = target.kind === "pin" ? target.account.id : undefined;
  if (sessionId && launcher) requestRelaunch(ctx, launcher, { sessionId, folder, packageId, accountId });
  if (!departure.isEnding || !sessionId) lines.push(howToGoOn(origin, plan));
  else if (isInTurn) lines.push("This session ends with this turn, and the next one starts by itself.");
  else lines.push(endWhenIdle(ctx, sessionId, origin.client));
  return lines.join("\n");
}

/** At the end of a turn. Returns what to tell the user. */
export async function finishTurn(ctx: Context, sessionId: string, departure: Departure): Promise<string> {
  const lines: string[] = [];
  try {
    if (departure.switchTo) lines.push(await makeDeferredSwitch(ctx, sessionId, departure));
  } catch (error) {
    writeDeparture(ctx, sessionId, { ...departure, switchTo: undefined, isEnding: false });
    return `The account has not changed. ${describeError(error)}`;
  }
  if (departure.isEnding) lines.push(endWhenIdle(ctx, sessionId, clientProcess(ctx)));
  return lines.join("\n");
}

/** When the session ends, by /clear too. A turn that was interrupted had no Stop hook, so its switch is still to make. */
export async function finishSession(ctx: Context, input: HookInput, departure: Departure): Promise<void> {
  const handoff = pendingFor(ctx, input.session_id);
  if (handoff) updateHandoff(ctx, handoff, { waitingSince: ctx.now() });
  // The process goes on with another conversation, which is not the one to relaunch.
  if (input.reason === "clear" || input.reason === "resume") dropRelaunch(ctx);
  if (departure.switchTo) await makeDeferredSwitch(ctx, input.session_id, departure);
  writeDeparture(ctx, input.session_id, undefined);
}

/** The user has typed on. The session no longer ends by itself, and in time its package is out of date. */
export function stayOn(ctx: Context, sessionId: string, departure: Departure): HookReply | undefined {
  if (hasElapsed(departure.at, WAITS_FOR, ctx.now())) {
    const handoff = pendingFor(ctx, sessionId);
    if (handoff) updateHandoff(ctx, handoff, { state: "expired" });
    callOff(ctx, sessionId);
    const message = "The work has gone on, so the saved handoff is set aside. See /handoff history, or /handoff again.";
    if (handoff) return { message };
    return !departure.packageId && currentLauncher(ctx)
      ? { message: "The work has gone on, so the restart is off." }
      : undefined;
  }
  if (!departure.isEnding) return undefined;
  writeDeparture(ctx, sessionId, { ...departure, isEnding: false });
  return { message: "This session stays open. The next one starts when you exit." };
}

export function callOff(ctx: Context, sessionId: string): void {
  writeDeparture(ctx, sessionId, undefined);
  dropRelaunch(ctx);
}

function dropRelaunch(ctx: Context): void {
  const launcher = currentLauncher(ctx);
  if (launcher) takeRelaunch(ctx, launcher);
}

async function switchInTime(ctx: Context, origin: Origin, account: Account, force: boolean): Promise<string> {
  if (!origin.isInTurn) return await switchFromSession(ctx, account, { force, sessionId: origin.sessionId });
  checkSwitchable(ctx, account, { force, sessionId: origin.sessionId });
  return `The account changes to ${accountName(account)} when this turn ends.`;
}

async function makeDeferredSwitch(ctx: Context, sessionId: string, departure: Departure): Promise<string> {
  writeDeparture(ctx, sessionId, { ...departure, switchTo: undefined });
  const account = accountById(ctx, departure.switchTo);
  if (!account) throw new KitError("AccountNotFoundError", "The account to switch to has been removed.");
  // Other sessions were checked when the package was saved.
  return await switchFromSession(ctx, account, { force: true, sessionId });
}

function endWhenIdle(ctx: Context, sessionId: string, client: ProcessRef | undefined): string {
  const running = readLastTurn(ctx, sessionId)?.backgroundTasks ?? 0;
  if (running > 0) return `This session stays open for ${plural(running, "background task")}, and ends afterwards.`;
  if (!client) return "Exit, and the next session starts by itself.";
  // On SIGTERM the client saves its transcript, runs its SessionEnd hooks and restores the terminal.
  process.kill(client.pid, "SIGTERM");
  return "This session is ending, and the next one starts by itself.";
}

function howToGoOn({ sessionId, launcher }: Origin, { packageId, now, target }: Plan): string {
  if (!sessionId) return "The next session that starts in this folder within 10 minutes loads it.";
  if (launcher && !packageId) return "Exit, and this conversation reopens by itself.";
  if (target.kind === "pin") return "Exit, and that session starts by itself.";
  if (launcher) return "Type /clear to go on from it here, or exit for a new session that does.";
  const why = now ? "This session was not started by the shell's `claude` wrapper, so it stays open. " : "";
  if (!packageId) return `${why}Exit, and run: claude --resume ${sessionId}`;
  return `${why}Type /clear to go on from it here, or exit and start a session in this folder within 10 minutes.`;
}
