// The hooks that hold a request which would leave its mapping's pool. They run only while something is mapped.

import { type Account, accountHandle, accountName } from "../../accounts/logins/account.ts";
import { readSwitches } from "../../accounts/logins/moves.ts";
import { reconcile, reconcileQuietly } from "../../accounts/logins/reconcile.ts";
import { type Roster, readRoster } from "../../accounts/logins/roster.ts";
import { isPersonalPlan, PERSONAL_POOL } from "../../accounts/routing/pools.ts";
import { type Payer, whoPays } from "../../accounts/usage/payer.ts";
import { type HookInput, type HookReply, isDriven, isHeadless } from "../../clients/claude/hook-protocol.ts";
import { isRenewing } from "../../clients/claude/locks.ts";
import { callerSetup, DESKTOP_APP, hasHiddenToken, TOKEN } from "../../clients/claude/login-override.ts";
import { callerProfile } from "../../clients/claude/profile.ts";
import { liveSession } from "../../clients/claude/sessions.ts";
import { readLogin } from "../../clients/claude/store.ts";
import { findTranscript } from "../../clients/claude/transcript-files.ts";
import { resumeArgument, resumedId } from "../../clients/claude/working-folders.ts";
import type { Context } from "../../core/context.ts";
import { describeError, expectedError, KitError } from "../../core/errors.ts";
import { logFailure } from "../../core/failures.ts";
import { deleteNote, readNote, writeNote } from "../../core/notes.ts";
import { oneLine, shellQuote } from "../../core/text.ts";
import { SECOND } from "../../core/time.ts";
import { pollUntil } from "../../core/wait.ts";
import { loginCacheMs, usesKeychain } from "../../os/keychain.ts";
import { ancestors, argumentsOf } from "../../os/processes.ts";
import { currentLauncher, requestRelaunch } from "../../services/launch/relaunch.ts";
import { accountInPool } from "./assign.ts";
import { brokenClaim, describeClaim, isAllPersonal, mappingArguments, requireOnePool } from "./boundary.ts";
import { clientName, noteAddedFolder, readConversationNote, sessionClaims, updateConversationNote } from "./claims.ts";
import { folderMappings, type MappedFolder, removeEmptyMappings } from "./mappings.ts";

// This must stay well under the hook's timeout, at which the client would send the prompt.
const RENEWAL_WAIT = 25 * SECOND;

/** Answers a prompt, a compaction, or a function hook's question about one request. Any failure holds it. */
export async function beforeRequest(ctx: Context, input: HookInput): Promise<HookReply | undefined> {
  try {
    const reply = await check(ctx, input);
    if (isDriven(ctx)) deleteNote(ctx, "held", clientName(clientPid(ctx) ?? 0));
    return reply;
  } catch (error) {
    if (!expectedError(error)) await logFailure(ctx, "project guard", error);
    const pid = clientPid(ctx);
    // A failure here must not let the prompt through.
    if (pid && isDriven(ctx)) await prepareToFail(ctx, pid).catch(() => {});
    return { answer: `overkit held this, and nothing was sent. ${describeError(error)}` };
  }
}

// The client allows its last hooks only 1.5 seconds, so a renewal is waited for here.
async function prepareToFail(ctx: Context, pid: number): Promise<void> {
  writeNote(ctx, "held", clientName(pid), {});
  await renewalEnds(ctx, RENEWAL_WAIT);
}

function renewalEnds(ctx: Context, waitMs: number): Promise<boolean> {
  return pollUntil(() => !isRenewing(callerProfile(ctx), ctx.now()), waitMs);
}

/** Warns as the session opens, since a few of the client's commands reach the model without passing a hook. */
export async function onSessionStart(ctx: Context, input: HookInput): Promise<HookReply | undefined> {
  if (input.source === "fork") return void updateConversationNote(ctx, input.session_id, { isFork: true });
  try {
    removeEmptyMappings(ctx);
    const { claims } = claimsOn(ctx, input);
    if (input.source === "resume" && (await reopensInPool(ctx, input, claims))) return undefined;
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
 * A function hook can make it fail only with an error that gives no reason. It has printed ours and is about to exit.
 */
export async function onSessionEnd(ctx: Context, input: HookInput): Promise<undefined> {
  const pid = clientPid(ctx);
  if (!pid || !isDriven(ctx) || input.reason !== "other" || !readNote(ctx, "held", clientName(pid))) return;
  deleteNote(ctx, "held", clientName(pid));
  if (await maySignal(ctx, pid)) process.kill(pid, "SIGKILL");
}

// A client that is ended while it renews loses the login. A hook whose client has died has another parent, such as init.
async function maySignal(ctx: Context, pid: number): Promise<boolean> {
  return (await renewalEnds(ctx, SECOND)) && clientPid(ctx) === pid && ctx.env.CLAUDE_PID === String(pid);
}

/** The launcher cannot know which conversation the user will pick, so it starts that one again where it belongs. */
async function reopensInPool(ctx: Context, input: HookInput, claims: MappedFolder[]): Promise<boolean> {
  const [pid, launcher, roster] = [clientPid(ctx), currentLauncher(ctx), readRoster(ctx)];
  const claim = brokenClaim(ctx, claims, whoPays(ctx, roster).account);
  const account = claim && accountInPool(roster.accounts, claim.mapping);
  if (!pid || !launcher || !account || isHeadless(ctx) || brokenClaim(ctx, claims, account)) return false;
  const argv = argumentsOf(pid) ?? [];
  const folder = input.cwd ?? ctx.cwd;
  if (resumeArgument(argv) === undefined || resumedId(callerProfile(ctx), folder, argv)) return false;
  if (!(await maySignal(ctx, pid))) return false;
  const reason = describeClaim(ctx, claim);
  requestRelaunch(ctx, launcher, { sessionId: input.session_id, folder, accountId: account.id, reason });
  return process.kill(pid, "SIGTERM");
}

async function check(ctx: Context, input: HookInput): Promise<HookReply | undefined> {
  const { claims, isOriginUnknown, remember } = claimsOn(ctx, input);
  // /insights sends the model every saved conversation, whichever folder it is typed in.
  if (input.command_name === "insights") await requireOwnPool(ctx, input, teamMappings(ctx));
  const payer = await requireOwnPool(ctx, input, claims);
  if (isOriginUnknown) await requireAnyOriginAllowed(ctx, input);
  remember?.();
  return payer && input.hook_event_name === "UserPromptSubmit" ? noticeOnce(ctx, input, claims, payer) : undefined;
}

/** Where a fork came from matters only if some mapping would rule this session's account out. */
async function requireAnyOriginAllowed(ctx: Context, input: HookInput): Promise<void> {
  await requireOwnPool(ctx, input, folderMappings(ctx)).catch(() => {
    const fix = isDriven(ctx) ? "Give --resume the conversation's id." : "Send the prompt again, and it will.";
    throw new KitError("ValidationError", "It cannot tell yet which folders this fork's conversation was in.", fix);
  });
}

function noticeOnce(ctx: Context, input: HookInput, claims: MappedFolder[], payer: Payer): HookReply | undefined {
  const { account, otherName = "unknown" } = payer;
  const other = claims.find(
    ({ mapping }) => !account || (mapping.mode === "fixed" && mapping.account.id !== account.id),
  );
  const toldOf = account?.id ?? otherName;
  if (!other || readConversationNote(ctx, input.session_id).toldOf === toldOf) return undefined;
  updateConversationNote(ctx, input.session_id, { toldOf });
  const name = account ? `${accountName(account)}, in the same pool` : `an unregistered login (${oneLine(otherName)})`;
  return { message: `${describeClaim(ctx, other)}. This session runs on ${name}.` };
}

function teamMappings(ctx: Context): MappedFolder[] {
  return folderMappings(ctx).filter(({ mapping }) => mapping.pool !== PERSONAL_POOL);
}

function claimsOn(ctx: Context, { session_id: sessionId, cwd }: HookInput): ReturnType<typeof sessionClaims> {
  return sessionClaims(ctx, { sessionId, profile: callerProfile(ctx), pid: clientPid(ctx), cwd });
}

/** Returns who pays for the session, if there are claims and that payer satisfies them. */
async function requireOwnPool(ctx: Context, input: HookInput, claims: MappedFolder[]): Promise<Payer | undefined> {
  if (claims.length === 0) return undefined;
  // A sign-in shows in a keychain only to one who reads it, which is too slow to do before every request.
  const isThorough = usesKeychain(ctx) && ["UserPromptSubmit", "prompt.submit"].includes(input.hook_event_name);
  const roster = await (isThorough ? reconcile : reconcileQuietly)(ctx);
  const setup = callerSetup(ctx, clientPid(ctx));
  const seen = whoPays(ctx, roster, setup);
  const hasToken = seen.source !== "override" && (input.has_token ?? hasHiddenToken(ctx, setup));
  const payer: Payer = hasToken ? { source: "override", otherName: TOKEN } : seen;
  if (!payer.account && isAllPersonal(ctx, claims) && (hasToken || (await mayBePersonalPlan(ctx, payer)))) return payer;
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
  return payer;
}

// A stored login names its plan. The desktop app's cannot be read, and a key or a cloud provider is no plan at all.
async function mayBePersonalPlan(ctx: Context, { source, otherName }: Payer): Promise<boolean> {
  if (source === "override") return otherName === DESKTOP_APP;
  return isPersonalPlan((await readLogin(ctx, callerProfile(ctx)))?.subscription);
}

function mayHaveOldLogin(ctx: Context, { accounts }: Roster, claims: MappedFolder[]): boolean {
  if (!usesKeychain(ctx)) return false;
  const since = Math.max(
    ctx.now() - loginCacheMs(ctx),
    liveSession(callerProfile(ctx), clientPid(ctx) ?? 0)?.startedAt ?? 0,
  );
  const named = (id: string): Account | undefined => accounts.find((account) => account.id === id);
  return readSwitches(ctx, { since }).some(({ from }) => from && brokenClaim(ctx, claims, named(from.id)));
}

function howToGoOn(ctx: Context, input: HookInput, { key, mapping }: MappedFolder): string {
  const account = accountInPool(readRoster(ctx).accounts, mapping);
  if (!account) return `That pool has no account now. Add one, or run: overkit unmap ${mappingArguments(key)}`;
  const run = `overkit run ${shellQuote(accountHandle(account))}`;
  if (isDriven(ctx)) return `In place of claude, start it with: ${run} --`;
  const hasConversation = findTranscript(callerProfile(ctx), input.session_id, input.cwd) !== undefined;
  return `Exit, and run: ${run}${hasConversation ? ` -- --resume ${input.session_id}` : ""}`;
}

// A function hook's child is not given CLAUDE_PID, or inherits that of an outer session. Every hook's parent is the client.
function clientPid(ctx: Context): number | undefined {
  return ancestors(ctx).next().value;
}
