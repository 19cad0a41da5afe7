// Starts a background session on another machine, from a goal or a handoff package. Both ends of the request are here.

import { dirname, join } from "node:path";
import * as v from "valibot";
import { type Account, accountName } from "../../accounts/logins/account.ts";
import { reconcile, requireKeychain } from "../../accounts/logins/reconcile.ts";
import { checkBeforeStart } from "../../accounts/logins/renewal.ts";
import { requireWorkingLogin } from "../../accounts/logins/switch.ts";
import { chooseAccount } from "../../accounts/routing/choose.ts";
import { poolOf } from "../../accounts/routing/pools.ts";
import { readyHome } from "../../accounts/usage/loan.ts";
import { withUsage } from "../../accounts/usage/record.ts";
import {
  backgroundSessions,
  CLIENT_WAIT,
  mention,
  remoteControlBlockers,
  startBackground,
} from "../../clients/claude/background.ts";
import { defaultProfile, type Profile } from "../../clients/claude/profile.ts";
import { readLoginBesideItem } from "../../clients/claude/store.ts";
import { defaultModel } from "../../clients/claude/user-settings.ts";
import type { Context } from "../../core/context.ts";
import { transaction } from "../../core/database.ts";
import { describeError, KitError } from "../../core/errors.ts";
import { isDirectory, writeAtomic } from "../../core/files.ts";
import { expandPath } from "../../core/paths.ts";
import { oneLine, shellQuote, truncate } from "../../core/text.ts";
import { machineError, tryAsking } from "../../services/remote/ask.ts";
import { folderOnOtherMachine, shortName } from "../../services/remote/machines.ts";
import { defineRequest, Label } from "../../services/remote/protocol.ts";
import { cancelExit } from "../handoff/leave.ts";
import { packageParts } from "../handoff/load.ts";
import { checkPackage, formatPackage } from "../handoff/package.ts";
import { HANDOFFS, type Handoff, packagePath, readPackage, savePackage, updateHandoff } from "../handoff/store.ts";
import { commonPools } from "../projects/boundary.ts";
import { recordedClaims } from "../projects/claims.ts";
import { mappedFolder } from "../projects/mappings.ts";
import { startingAccount } from "../projects/place.ts";

const Started = v.variant("outcome", [
  v.object({
    outcome: v.literal("started"),
    id: Label,
    account: v.optional(Label),
    blockers: v.pipe(v.array(Label), v.maxLength(20)),
  }),
  v.object({ outcome: v.picklist(["no-folder", "untrusted"]) }),
]);

/** `folder` may begin with `~`, `handoff` is a package, and `pools` are those that the asker's mappings allow. */
export const START = defineRequest({
  name: "start",
  input: v.object({
    name: v.string(),
    goal: v.string(),
    folder: v.string(),
    handoff: v.optional(v.string()),
    pools: v.optional(v.array(v.string())),
  }),
  output: Started,
  workMs: CLIENT_WAIT,
  async answer(ctx, { name, goal, ...input }) {
    const folder = expandPath(input.folder, ctx.paths.home, ctx.paths.home);
    if (!isDirectory(folder)) return { outcome: "no-folder" as const };
    const { profile, account } = await profileFor(ctx, folder, input.pools);
    const kept = input.handoff === undefined ? undefined : keepPackage(ctx, input.handoff, folder);
    const prompt = [`Task: ${goal}`, kept && attachPackage(ctx, kept)].filter(Boolean).join("\n\n");
    const id = await startBackground(ctx, profile, { name, folder, prompt });
    if (!id) return { outcome: "untrusted" as const };
    const to = backgroundSessions(profile).find((session) => session.id === id)?.sessionId;
    if (kept) updateHandoff(ctx, kept, { state: "loaded", to });
    return {
      outcome: "started" as const,
      id,
      account: account && accountName(account),
      blockers: remoteControlBlockers(ctx),
    };
  },
});

// A mapped folder uses its own account and any other uses the live one, unless the work is bound to another pool.
async function profileFor(
  ctx: Context,
  folder: string,
  pools?: string[],
): Promise<{ profile: Profile; account?: Account }> {
  const mapped = mappedFolder(ctx, folder);
  const roster = await reconcile(ctx);
  // Where the keychain is locked to ssh, a session can still run on the file beside it.
  if (mapped || !readLoginBesideItem(ctx, defaultProfile(ctx))) await requireKeychain(ctx, roster);
  const usual = mapped ? await startingAccount(ctx, mapped, []) : roster.live;
  const account = pools ? accountInPools(ctx, pools, usual, mapped ? [] : roster.accounts) : usual;
  if (pools && !account) {
    const fix = "There, add an account of that pool, and map the folder to it.";
    throw new KitError("ValidationError", "This work is mapped to a pool that the folder cannot use there.", fix);
  }
  if (account) requireWorkingLogin(account, ctx.now());
  if ((mapped || pools) && account) return { account, profile: await readyHome(ctx, account) };
  await checkBeforeStart(ctx, defaultProfile(ctx));
  return { account, profile: defaultProfile(ctx) };
}

/** The usual account if it is in one of the pools, and otherwise the best of the others that is. */
export function accountInPools(
  ctx: Context,
  pools: string[],
  usual: Account | undefined,
  others: Account[],
): Account | undefined {
  const isAllowed = (one: Account): boolean => pools.includes(poolOf(one));
  if (usual && isAllowed(usual)) return usual;
  const allowed = others.filter((one) => isAllowed(one) && !one.disabled && one.kind !== "apiKey");
  const need = { now: ctx.now(), model: defaultModel(ctx) };
  return chooseAccount(withUsage(ctx, allowed), "best", need).account ?? allowed[0];
}

// The package is saved and marked in one transaction, so that no other session in that folder can take it.
function keepPackage(ctx: Context, text: string, folder: string): Handoff {
  const content = checkPackage(text);
  return transaction(ctx, HANDOFFS, () => {
    const saved = savePackage(ctx, content, { folder, client: "claude", holders: [] });
    return updateHandoff(ctx, saved, { state: "expired" });
  });
}

// Hooks give a background session no package, and the client silently leaves out an attachment that is long.
function attachPackage(ctx: Context, handoff: Handoff): string {
  const mentions = packageParts(ctx, handoff).map((part, index) => {
    const file = join(dirname(packagePath(ctx, handoff)), `part-${index + 1}.txt`);
    writeAtomic(file, part, { durable: false });
    return mention(file);
  });
  return [
    `This work was handed off from another machine, with this package: ${mentions.join(" ")}`,
    "Paths in it are the other machine's, and no files came with it, so first compare this folder with what it says.",
  ].join("\n");
}

/** `folder` is an absolute path on this machine, and `from` the session that hands off. */
type SessionRequest = { goal: string; folder: string; handoff?: string; from?: string };

// The goal becomes one command-line argument, which Linux limits to 128 KiB.
const MAX_GOAL_BYTES = 64 * 1024;

/** Returns what to tell the user. */
export async function startSession(ctx: Context, host: string, request: SessionRequest): Promise<string> {
  const goal = checkGoal(request.goal);
  const folder = folderOnOtherMachine(ctx, request.folder);
  const name = `${shortName(host)}: ${truncate(oneLine(goal), 48)}`;
  const pools = commonPools(ctx, recordedClaims(ctx, request.from, request.folder));
  const outcome = await tryAsking(ctx, host, START, { name, goal, folder, handoff: request.handoff, pools });
  if (outcome.trouble?.kind === "timeout") {
    const advice = `The session may have started all the same. Look with: fleet remote list ${host}`;
    throw machineError({ ...outcome.trouble, advice });
  }
  if (outcome.trouble) throw machineError(outcome.trouble);
  const started = outcome.output;
  if (started.outcome !== "started") throw folderError(host, oneLine(folder), started.outcome);
  return [
    `Started "${name}" on ${host} in ${oneLine(folder)}, as session ${started.id}.`,
    started.blockers.length > 0
      ? `Remote Control will not connect, because ${started.blockers.join(" and ")} is set there.`
      : `Remote Control was asked for. If it connects, ${started.account ?? "the account there"} shows it at claude.ai/code.`,
    `To open it here: fleet remote attach ${host} ${started.id}`,
  ].join("\n");
}

function checkGoal(text: string): string {
  const goal = text.trim();
  if (goal === "") throw new KitError("UsageError", "The session needs a goal.");
  if (Buffer.byteLength(goal) <= MAX_GOAL_BYTES && !goal.includes("\0")) return goal;
  throw new KitError("ValidationError", "A goal must be text of at most 64 KiB.", "Name a file there instead.");
}

function folderError(host: string, folder: string, cause: "no-folder" | "untrusted"): KitError {
  if (cause === "no-folder") {
    const fix = "Put the project there, or name another folder with: fleet remote start --dir <folder>";
    return new KitError("ValidationError", `There is no folder ${folder} on ${host}.`, fix);
  }
  const fix = `If you trust it, run \`ssh ${host}\`, start claude once in that folder and accept its question.`;
  return new KitError("ValidationError", `Claude Code on ${host} has not been told to trust ${folder}.`, fix);
}

/** Starts a session on that machine from a package that is already saved here. Returns what to tell the user. */
export async function sendHandoff(ctx: Context, host: string, handoff: Handoff): Promise<string> {
  const { goal, folder, from } = handoff;
  // An earlier handoff of this session may have arranged its end and a successor here.
  if (from) cancelExit(ctx, from);
  try {
    const text = formatPackage(readPackage(ctx, handoff));
    const started = await startSession(ctx, host, { goal, folder, from, handoff: text });
    updateHandoff(ctx, handoff, { state: "sent" });
    return `${started}\nOnly the package was sent: no files, and no uncommitted changes.${from ? " This session stays open." : ""}`;
  } catch (error) {
    const path = shellQuote(oneLine(packagePath(ctx, handoff)));
    const fix = `The package is still here. To send it again, run in this folder: swap-guard handoff save ${host} < ${path}`;
    throw new KitError("ProcessError", `${describeError(error)}\n${fix}`);
  }
}
