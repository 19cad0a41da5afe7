// A Claude Code session hands off. The package is on disk before any account is switched or any session ends.

import { type Account, accountName } from "../../accounts/logins/account.ts";
import { accountRef } from "../../accounts/logins/moves.ts";
import { reconcile } from "../../accounts/logins/reconcile.ts";
import { requireWorkingLogin } from "../../accounts/logins/switch.ts";
import { isPinned, sessionAccount } from "../../accounts/usage/payer.ts";
import { readConversation } from "../../clients/claude/conversation.ts";
import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { quietly } from "../../core/failures.ts";
import { oneLine, shownPath } from "../../core/text.ts";
import { matchMachines, readMachines, resolveMachine } from "../../services/remote/machines.ts";
import { indexSession } from "../artifacts/backfill.ts";
import { sessionArtifacts } from "../artifacts/catalog.ts";
import { describeInheritance, withCurrentOwners } from "../artifacts/search.ts";
import { requireCodexAllowed, requireInPool } from "../projects/boundary.ts";
import { callerClaims } from "../projects/claims.ts";
import { targetAccount } from "../swap/manual-switch.ts";
import { inheritedPackage, plainPackage, saveWithFacts } from "./contents.ts";
import { arrangeExit, type HandoffTarget } from "./leave.ts";
import type { Package, Section } from "./package.ts";
import { holdersOf, type Origin } from "./session.ts";
import { type Handoff, packagePath } from "./store.ts";

/** The words after /handoff, which come in any order and letter case. */
export type HandoffRequest = {
  /** Where the work goes on, as typed. */
  target?: string;
  /** End this session as soon as it is idle. */
  now: boolean;
  /** Switch although another session is in mid-task, and end this one although it has background tasks. */
  force: boolean;
  /** Build the package with no model. */
  plain: boolean;
};

const OPTIONS = ["now", "force", "plain"];

export function parseRequest(words: string[]): HandoffRequest {
  const has = (option: string): boolean => words.some((word) => word.toLowerCase() === option);
  const targets = words.filter((word) => !OPTIONS.includes(word.toLowerCase()));
  if (targets.length > 1) {
    const message = `A handoff takes one account, not "${oneLine(targets.join(" "))}".`;
    throw new KitError("UsageError", message, "The words are: [account] [now] [force] [plain]");
  }
  return { target: targets[0], now: has("now"), force: has("force"), plain: has("plain") };
}

type Route = { from?: Account; target: HandoffTarget };

export async function resolveTarget(ctx: Context, request: HandoffRequest, origin: Origin): Promise<Route> {
  const roster = await reconcile(ctx);
  const from = sessionAccount(ctx, roster);
  const claims = callerClaims(ctx, origin.sessionId, origin.folder);
  if (request.target?.toLowerCase() === "codex") {
    requireCodexAllowed(ctx, origin.folder, claims);
    return { from, target: { kind: "codex" } };
  }
  const host = request.target && machineNamed(ctx, roster.accounts, request.target);
  if (host) return { from, target: { kind: "machine", host } };
  const account = request.target === undefined ? from : await targetAccount(ctx, request.target, origin.sessionId);
  if (!account || account.id === from?.id) return { from, target: { kind: "stay", account } };
  requireInPool(ctx, claims, account);
  requireWorkingLogin(account, ctx.now());
  if (!isPinned(ctx)) return { from, target: { kind: "switch", account } };
  if (origin.launcher) return { from, target: { kind: "pin", account } };
  throw new KitError(
    "SwitchError",
    "This session is pinned to its account, and was not started in a way that can relaunch it on another.",
    `Hand off with no account, exit, and run: overkit run ${account.number}`,
  );
}

// An account's exact number or alias wins over a machine's name, which wins over a prefix of an account's name.
function machineNamed(ctx: Context, accounts: Account[], typed: string): string | undefined {
  const word = typed.toLowerCase();
  const isAccount = accounts.some(({ number, alias }) => word === String(number) || word === alias);
  return isAccount || matchMachines(readMachines(ctx), typed).length === 0 ? undefined : resolveMachine(ctx, typed);
}

/** Starts a session on another machine from a saved package, and returns what to tell the user. */
type SendToMachine = (ctx: Context, host: string, handoff: Handoff) => Promise<string>;

/** Returns what to tell the user. Without `written`, the package is a plain one. */
export async function handOff(
  ctx: Context,
  origin: Origin,
  request: HandoffRequest,
  send: SendToMachine,
  written?: Package,
): Promise<string> {
  const route = await resolveTarget(ctx, request, origin);
  const client = route.target.kind === "codex" ? "codex" : "claude";
  const { folder, sessionId: from, transcript } = origin;
  const holders = client === "claude" ? holdersOf(origin) : [];
  const sender = { client, folder, from, holders, transcript, account: route.from && accountName(route.from) } as const;
  const content = written ?? fromTranscript(ctx, origin);
  const handoff = await saveWithFacts(ctx, content, sender, await artifactSections(ctx, origin, route));
  const path = shownPath(ctx, packagePath(ctx, handoff));
  const kind = written ? "the handoff" : "the plain handoff";
  const how = written ? "" : "It was built from the transcript, with no model.\n";
  const next =
    route.target.kind === "machine"
      ? await send(ctx, route.target.host, handoff)
      : await arrangeExit(ctx, origin, { ...request, target: route.target, packageId: handoff.id });
  return `Saved ${kind} "${handoff.goal}" in ${path}\n${how}${next}`;
}

function fromTranscript(ctx: Context, { sessionId, transcript, lastMessageId }: Origin): Package {
  if (sessionId && transcript)
    return plainPackage(readConversation(transcript, lastMessageId), inheritedPackage(ctx, sessionId));
  const fix = "Use it in a Claude Code session that has had a prompt.";
  throw new KitError("ValidationError", "There is no transcript to build a plain package from.", fix);
}

async function artifactSections(ctx: Context, { sessionId, transcript }: Origin, route: Route): Promise<Section[]> {
  if (!sessionId) return [];
  // The session may have published artifacts before overkit's hooks were installed.
  if (transcript) await quietly(ctx, "artifact index", () => indexSession(ctx, transcript));
  const artifacts = withCurrentOwners(ctx, sessionArtifacts(ctx, sessionId));
  const text = describeInheritance(artifacts, accountRef(route.target.account));
  return text ? [{ heading: "Artifacts", text }] : [];
}
