// The hooks that hold a request which would leave its mapping's pool. They run only while something is mapped.

import { type Account, accountHandle, accountName } from "../../accounts/logins/account.ts";
import { readMoves } from "../../accounts/logins/moves.ts";
import { reconcile, reconcileQuietly } from "../../accounts/logins/reconcile.ts";
import { type Roster, readRoster } from "../../accounts/logins/roster.ts";
import { PERSONAL_POOL } from "../../accounts/routing/pools.ts";
import { type Payer, whoPays } from "../../accounts/usage/payer.ts";
import { type HookInput, type HookReply, isDriven, isHeadless } from "../../clients/claude/hook-protocol.ts";
import { isRenewing } from "../../clients/claude/locks.ts";
import { hasHiddenToken, TOKEN } from "../../clients/claude/login-override.ts";
import { callerProfile } from "../../clients/claude/profile.ts";
import { liveSession } from "../../clients/claude/sessions.ts";
import { findTranscript } from "../../clients/claude/transcript-files.ts";
import { resumeArgument, resumedId } from "../../clients/claude/working-folders.ts";
import type { Context } from "../../core/context.ts";
import { describeError, expectedError, KitError } from "../../core/errors.ts";
import { logFailure } from "../../core/failures.ts";
import { deleteNote, readNote, writeNote } from "../../core/notes.ts";
import { oneLine, shellQuote } from "../../core/text.ts";
import { SECOND } from "../../core/time.ts";
import { pollFor } from "../../core/wait.ts";
import { loginCacheMs, usesKeychain } from "../../os/keychain.ts";
import { ancestors, argumentsOf } from "../../os/processes.ts";
import { currentLauncher, requestRelaunch } from "../../services/launch/relaunch.ts";
import { accountInPool } from "./assign.ts";
import { brokenClaim, describeClaim, mappingArguments, requireOnePool } from "./boundary.ts";
import { clientName, noteAddedFolder, readConversation, sessionClaims, updateConversation } from "./claims.ts";
import { folderMappings, type MappedFolder } from "./mappings.ts";

/** Answers a prompt, a compaction, or a function hook's question about one request. Any failure holds it. */
export async function beforeRequest(ctx: Context, input: HookInput): Promise<HookReply | undefined> {
  try {
    const reply = await check(ctx, input);
    if (isDriven(ctx)) deleteNote(ctx, "held", clientName(clientPid(ctx) ?? 0));
    return reply;
  } catch (error) {
    if (!expectedError(error)) await logFailure(ctx, "project guard", error);
    const pid = clientPid(ctx);
    // A note that cannot be written must not let the prompt through.
    if (pid && isDriven(ctx)) await Promise.try(() => writeNote(ctx, "held", clientName(pid), {})).catch(() => {});
    return { answer: `overkit held this, and nothing was sent. ${describeError(error)}` };
  }
}

/** Warns as the session opens, since a few of the client's commands reach the model without passing a hook. */
export async function onSessionStart(ctx: Context, input: HookInput): Promise<HookReply | undefined> {
  if (input.source === "fork") return void updateConversation(ctx, input.session_id, { isFork: true });
  try {
    const { claims } = claimsOn(ctx, input);
    if (input.source === "resume" && reopensInPool(ctx, input, claims)) return undefined;
    await requireOwnPool(ctx, input, claims);
  } catch (error) {
    return { message: `Prompts in this session will be held. ${describeError(error)}` };
  }
}

export async function onFolderAdded(ctx: Context, input: HookInput): Promise<undefined> {
  const pid = clientPid(ctx);
  if (pid && input.directory) noteAddedFolder(ctx, pid, input.directory);
}

/**
 * `claude -p` exits with 0 after a hook has held its prompt, whatever the hook replies, and by now it ignores SIGTERM.
 * It has printed the reason and is about to exit, so SIGKILL changes only the status that its caller sees.
 */
export async function onSessionEnd(ctx: Context, input: HookInput): Promise<undefined> {
  const pid = clientPid(ctx);
  if (!pid || !isDriven(ctx) || input.reason !== "other" || !readNote(ctx, "held", clientName(pid))) return;
  deleteNote(ctx, "held", clientName(pid));
  if (await pollFor(() => !isRenewing(callerProfile(ctx), ctx.now()) || undefined, SECOND))
    process.kill(pid, "SIGKILL");
}

/** The launcher cannot know which conversation the user will pick, so it starts that one again where it belongs. */
function reopensInPool(ctx: Context, input: HookInput, claims: MappedFolder[]): boolean {
  const [pid, launcher, roster] = [clientPid(ctx), currentLauncher(ctx), readRoster(ctx)];
  const claim = brokenClaim(ctx, claims, whoPays(ctx, roster).account);
  const account = claim && accountInPool(roster.accounts, claim.mapping);
  if (!pid || !launcher || !account || isHeadless(ctx) || brokenClaim(ctx, claims, account)) return false;
  const argv = argumentsOf(pid) ?? [];
  const folder = input.cwd ?? ctx.cwd;
  if (resumeArgument(argv) === undefined || resumedId(callerProfile(ctx), folder, argv)) return false;
  const reason = describeClaim(ctx, claim);
  requestRelaunch(ctx, launcher, { sessionId: input.session_id, folder, accountId: account.id, reason });
  return process.kill(pid, "SIGTERM");
}

async function check(ctx: Context, input: HookInput): Promise<HookReply | undefined> {
  const { claims, isOriginUnknown, remember } = claimsOn(ctx, input);
  // /insights sends the model every saved conversation, whichever folder it is typed in.
  if (input.command_name === "insights") await requireOwnPool(ctx, input, teamMappings(ctx));
  const account = await requireOwnPool(ctx, input, claims);
  if (isOriginUnknown) {
    const fix = isDriven(ctx) ? "Give --resume the conversation's id." : "Send the prompt again, and it will.";
    throw new KitError("ValidationError", "It cannot tell yet which folders this fork's conversation was in.", fix);
  }
  remember?.();
  const other = account && claims.find(({ mapping }) => mapping.mode === "fixed" && mapping.account.id !== account.id);
  const isFirst = other && readConversation(ctx, input.session_id).toldOf !== account.id;
  if (!isFirst || input.hook_event_name !== "UserPromptSubmit") return undefined;
  updateConversation(ctx, input.session_id, { toldOf: account.id });
  return { message: `${describeClaim(ctx, other)}. This session runs on ${accountName(account)}, in the same pool.` };
}

function teamMappings(ctx: Context): MappedFolder[] {
  return folderMappings(ctx).filter(({ mapping }) => mapping.pool !== PERSONAL_POOL);
}

function claimsOn(ctx: Context, { session_id: sessionId, cwd }: HookInput): ReturnType<typeof sessionClaims> {
  return sessionClaims(ctx, { sessionId, profile: callerProfile(ctx), pid: clientPid(ctx), cwd });
}

/** Returns the session's account, if there are claims and it satisfies them. */
async function requireOwnPool(ctx: Context, input: HookInput, claims: MappedFolder[]): Promise<Account | undefined> {
  if (claims.length === 0) return undefined;
  // A sign-in shows in a keychain only to one who reads it, which is too slow to do before every request.
  const isThorough = usesKeychain(ctx) && input.hook_event_name === "UserPromptSubmit";
  const roster = await (isThorough ? reconcile : reconcileQuietly)(ctx);
  const hasToken = input.has_token ?? hasHiddenToken(ctx);
  const payer: Payer = hasToken ? { source: "override", otherName: TOKEN } : whoPays(ctx, roster);
  const claim = brokenClaim(ctx, claims, payer.account);
  if (claim) {
    requireOnePool(ctx, claims);
    const unknown = `a login that overkit cannot place in a pool (${oneLine(payer.otherName ?? "unknown")})`;
    const name = payer.account ? `${accountName(payer.account)}, outside its pool` : unknown;
    const message = `${describeClaim(ctx, claim)}, and this session is on ${name}.`;
    const setting = payer.source === "override" ? "If that login comes from a settings file, take it out. " : "";
    throw new KitError("ValidationError", message, setting + howToGoOn(ctx, input, claim));
  }
  if (payer.source === "live" && mayHaveOldLogin(ctx, roster, claims)) {
    const message = "Claude Code may still be using the login from before the switch, which is outside this pool.";
    throw new KitError("ValidationError", message, "Try again in half a minute.");
  }
  return payer.account;
}

function mayHaveOldLogin(ctx: Context, { accounts }: Roster, claims: MappedFolder[]): boolean {
  if (!usesKeychain(ctx)) return false;
  const since = Math.max(
    ctx.now() - loginCacheMs(ctx),
    liveSession(callerProfile(ctx), clientPid(ctx) ?? 0)?.startedAt ?? 0,
  );
  const left = readMoves(ctx, { since }).flatMap(({ subject, from }) => (subject === undefined && from?.id) || []);
  const named = (id: string): Account | undefined => accounts.find((account) => account.id === id);
  return left.some((id) => brokenClaim(ctx, claims, named(id)));
}

function howToGoOn(ctx: Context, input: HookInput, { key, mapping }: MappedFolder): string {
  const account = accountInPool(readRoster(ctx).accounts, mapping);
  if (!account) return `That pool has no account now. Add one, or run: cswap unmap ${mappingArguments(key)}`;
  const run = `cswap run ${shellQuote(accountHandle(account))}`;
  if (isDriven(ctx)) return `In place of claude, start it with: ${run} --`;
  const hasConversation = findTranscript(callerProfile(ctx), input.session_id, input.cwd) !== undefined;
  return `Exit, and run: ${run}${hasConversation ? ` -- --resume ${input.session_id}` : ""}`;
}

// A function hook's child is not given CLAUDE_PID, or inherits that of an outer session. Every hook's parent is the client.
function clientPid(ctx: Context): number | undefined {
  return ancestors(ctx).next().value;
}
