// Moves other machines off an account, at a rate limit or on request. Each machine chooses among its own accounts.

import * as v from "valibot";
import { type Account, accountName, resolveAccount } from "../../accounts/logins/account.ts";
import { reconcile, requireKeychain } from "../../accounts/logins/reconcile.ts";
import { busySessions } from "../../accounts/logins/sessions.ts";
import { switchAccount } from "../../accounts/logins/switch.ts";
import { INSTANT_SWAP } from "../../accounts/routing/settings.ts";
import { readUsage } from "../../accounts/usage/record.ts";
import { activeBlocks } from "../../accounts/usage/usage.ts";
import type { Context } from "../../core/context.ts";
import { describeError, KitError } from "../../core/errors.ts";
import { quietly } from "../../core/failures.ts";
import { acquireMutex } from "../../core/mutex.ts";
import { readSetting } from "../../core/settings.ts";
import { plural, shortHash, table } from "../../core/text.ts";
import { SECOND } from "../../core/time.ts";
import { isOffline, machineError, type RemoteResult, tryAsking } from "../../services/remote/ask.ts";
import { readMachines, requireMachines } from "../../services/remote/machines.ts";
import { Count, defineRequest, Label } from "../../services/remote/protocol.ts";
import { ownReadings, Readings, takeReadings } from "../../services/remote/readings.ts";
import { announceSwap, switchIfCapped } from "../swap/move.ts";
import { findRoom, knownObstacle } from "../swap/room.ts";

const SWITCH_WAIT = 40 * SECOND;

const RemoteAccount = v.object({ id: v.string(), name: Label });
const MachinePlan = v.object({
  from: v.optional(RemoteAccount),
  to: v.optional(RemoteAccount),
  reason: Label,
  busy: Count,
});

type MachinePlan = v.InferOutput<typeof MachinePlan>;

/** The account has refused a request on the asking machine. */
export const CAPPED = defineRequest({
  name: "capped",
  input: v.object({ accountId: v.string(), model: v.optional(v.string()), readings: Readings }),
  output: v.object({ moved: v.boolean() }),
  workMs: SWITCH_WAIT,
  async answer(ctx, { accountId, model, readings }) {
    takeReadings(ctx, readings);
    if (!readSetting(ctx, INSTANT_SWAP) || (await reconcile(ctx)).live?.id !== accountId) return { moved: false };
    const outcome = await switchIfCapped(ctx, { model, trigger: "fleet", waitMs: SWITCH_WAIT });
    if (!outcome || outcome.noRoom || !outcome.left) return { moved: false };
    const cause = `${accountName(outcome.left)} has reached a limit on another of your machines.`;
    await announceSwap(ctx, { from: outcome.left, to: outcome.live, cause });
    return { moved: true };
  },
});

/** Says where the machine would go. It leaves the account `off`, or else a live account that is at a limit. */
export const PLAN_SWAP = defineRequest({
  name: "plan-swap",
  input: v.object({ off: v.optional(v.string()), readings: Readings }),
  output: MachinePlan,
  async answer(ctx, { off, readings }) {
    takeReadings(ctx, readings);
    const roster = await reconcile(ctx);
    await requireKeychain(ctx, roster);
    const { live } = roster;
    if (!live) return { reason: "no registered account is live", busy: 0 };
    const staying = { from: refOf(live), busy: busySessions(ctx).length };
    const model = refusedModels(ctx, live);
    if (off !== undefined && off !== live.id) return { ...staying, reason: "it is on another account" };
    if (off === undefined && !knownObstacle(ctx, live, model)) return { ...staying, reason: "it has room" };
    const choice = findRoom(ctx, live, model, [live.id]);
    if (!choice.account) return { ...staying, reason: "no other account in its pool has room" };
    return { ...staying, to: refOf(choice.account), reason: choice.reason };
  },
});

/** Carries out a plan, unless the machine has changed account since. */
export const SWAP = defineRequest({
  name: "swap",
  input: v.object({ from: v.string(), to: v.string() }),
  output: v.object({ switched: v.boolean(), live: v.optional(RemoteAccount) }),
  workMs: SWITCH_WAIT,
  async answer(ctx, ids) {
    const { accounts } = await reconcile(ctx);
    const [from, to] = [ids.from, ids.to].map((id) => accounts.find((account) => account.id === id));
    if (!from || !to) throw new KitError("AccountNotFoundError", "An account in the plan has been removed.");
    const cause = { trigger: "fleet", reason: "asked for with fleet swap" } as const;
    const result = await switchAccount(ctx, to, { ...cause, onlyFrom: from, waitMs: SWITCH_WAIT });
    return { switched: result.switched, live: result.to && refOf(result.to) };
  },
});

function refusedModels(ctx: Context, account: Account): string | undefined {
  const models = activeBlocks(readUsage(ctx, account.id), ctx.now()).flatMap(({ model }) => model ?? []);
  return models.join(",") || undefined;
}

function refOf(account: Account): v.InferOutput<typeof RemoteAccount> {
  return { id: account.id, name: accountName(account) };
}

type MachineMove = { host: string; from: string; to: string };
type Answers = { text: string; allAnswered: boolean };

/** `off` is an account as it is named on this machine. */
export async function planSwap(ctx: Context, off: string | undefined): Promise<Answers & { moves: MachineMove[] }> {
  const hosts = requireMachines(ctx);
  const { accounts } = await reconcile(ctx);
  const input = {
    off: off === undefined ? undefined : resolveAccount(accounts, off).id,
    readings: ownReadings(ctx, { refusals: true }),
  };
  const outcomes = await Promise.all(hosts.map((host) => tryAsking(ctx, host, PLAN_SWAP, input)));
  const moves = outcomes.flatMap((outcome) => {
    const { from, to } = outcome.trouble ? {} : outcome.output;
    return from && to ? [{ host: outcome.host, from: from.id, to: to.id }] : [];
  });
  return { ...tabulate(outcomes, describePlan), moves };
}

export async function applyPlan(ctx: Context, moves: MachineMove[]): Promise<Answers> {
  const outcomes = await Promise.all(moves.map(({ host, ...ids }) => tryAsking(ctx, host, SWAP, ids)));
  return tabulate(outcomes, ({ switched, live }) =>
    switched ? `switched to ${live?.name}` : `left as it is: it has gone to ${live?.name ?? "another login"} meanwhile`,
  );
}

function describePlan({ from, to, reason, busy }: MachinePlan): string {
  if (!to) return `stays${from ? ` on ${from.name}` : ""}: ${reason}`;
  return `${from?.name} → ${to.name}: ${reason}${busy > 0 ? `; ${plural(busy, "session")} in mid-task` : ""}`;
}

function tabulate<Output>(outcomes: RemoteResult<Output>[], describe: (output: Output) => string): Answers {
  const rows = outcomes.map((outcome) => [
    outcome.host,
    outcome.trouble ? describeError(machineError(outcome.trouble)) : describe(outcome.output),
  ]);
  return { text: table(rows), allAnswered: outcomes.every(({ trouble }) => !trouble) };
}

/** Tells every machine that an account has reached a rate limit. It runs as a worker. */
export async function reportLimit(ctx: Context, accountId: string, model: string | undefined): Promise<void> {
  // When several sessions are stopped together, only one of them reports it.
  using lock = await acquireMutex(ctx, `tell-cap-${shortHash(`${accountId} ${model}`, 12)}`);
  if (!lock) return;
  const input = { accountId, model, readings: ownReadings(ctx, { refusals: true }) };
  const tell = async (host: string): Promise<void> => {
    const { trouble } = await tryAsking(ctx, host, CAPPED, input);
    // An offline machine uses no quota, and switches by itself if it meets the limit later.
    if (trouble && !isOffline(trouble)) throw machineError(trouble);
  };
  await Promise.all(readMachines(ctx).map((host) => quietly(ctx, "fleet swap", () => tell(host))));
}
