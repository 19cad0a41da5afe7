import { type Account, accountName, matchAccounts, resolveAccount } from "../../../accounts/logins/account.ts";
import { reconcile } from "../../../accounts/logins/reconcile.ts";
import { type Roster, readRoster } from "../../../accounts/logins/roster.ts";
import { switchAccount } from "../../../accounts/logins/switch.ts";
import {
  chooseAccount,
  hasMoreRoom,
  headroom,
  type Need,
  type Obstacle,
  obstacleOf,
  type Strategy,
} from "../../../accounts/routing/choose.ts";
import { PERSONAL_POOL, poolOf, poolsFor } from "../../../accounts/routing/pools.ts";
import { type BriefJson, briefJson } from "../../../accounts/usage/account-json.ts";
import { type Metered, withUsage } from "../../../accounts/usage/record.ts";
import { FRESHNESS_FLAGS, freshRoster } from "../../../accounts/usage/refresh.ts";
import { NO_USAGE } from "../../../accounts/usage/usage.ts";
import { accountWarnings, sessionWarnings, shellWarnings } from "../../../accounts/usage/warnings.ts";
import { defaultModel } from "../../../clients/claude/user-settings.ts";
import { defineCommand, JSON_FLAG } from "../../../core/command.ts";
import type { Context } from "../../../core/context.ts";
import { KitError } from "../../../core/errors.ts";
import { canPrompt, isDeclined } from "../../../core/input.ts";
import { printJson } from "../../../core/json.ts";
import { readSetting } from "../../../core/settings.ts";
import { oneLine } from "../../../core/text.ts";
import { formatUpcoming } from "../../../core/time.ts";
import { describeCrossing } from "../../../features/projects/crossing.ts";
import { MODEL } from "../../../features/swap/auto/settings.ts";
import { targetAccount } from "../../../features/swap/manual-switch.ts";

const SWITCH_STRATEGIES = ["rotation", "next-available", "best", "consume-first", "expiring"] as const;

export type SwitchStrategy = (typeof SWITCH_STRATEGIES)[number];

type SwitchJson = {
  switched: boolean;
  from: BriefJson;
  to: BriefJson;
  reason: string;
  message: string;
  warnings: string[];
};

export default defineCommand({
  summary: "Make another account live, in open sessions too",
  examples: ["cswap switch personal", "cswap switch", "cswap switch --strategy best --model fable"],
  args: {
    account: {
      type: "positional",
      required: false,
      description: "A number, alias or email, `best` or `back` (default: the next in the pool)",
    },
    strategy: { type: "enum", options: [...SWITCH_STRATEGIES], description: "How to choose, when none is named" },
    model: { type: "string", valueHint: "NAMES", description: "Count these models' limits too: fable,opus or all" },
    force: { type: "boolean", description: "Use the named account's saved login even if it looks dead" },
    yes: { type: "boolean", alias: "y", description: "Take open sessions to another pool without asking" },
    ...FRESHNESS_FLAGS,
    ...JSON_FLAG,
  },
  async run(ctx, { args }) {
    const { account, force } = args;
    const strategy = args.strategy ?? "rotation";
    const usesFigures = strategy !== "rotation";
    if (account !== undefined && args.strategy)
      throw new KitError("UsageError", "Give an account or --strategy, not both.");
    if (account === undefined && force) throw new KitError("UsageError", "--force needs an account.");
    if (args.model !== undefined && !usesFigures)
      throw new KitError("UsageError", "--model needs a --strategy that looks at usage.");
    const model = args.model ?? ((usesFigures && readSetting(ctx, MODEL)) || undefined);
    const routedModel = model ?? (usesFigures ? defaultModel(ctx) : undefined);
    const roster = usesFigures ? await freshRoster(ctx, args) : await reconcile(ctx);
    const next: Next =
      account === undefined
        ? choose(ctx, roster, strategy, routedModel)
        : { target: await namedTarget(ctx, roster, account), why: "chosen by name", skipped: [] };
    const crossing = next.target && describeCrossing(ctx, roster, next.target);
    if (crossing && !args.yes && (args.json || !canPrompt(ctx)))
      throw new KitError(
        "SwitchError",
        `Not switched: ${crossing}`,
        `To go ahead, run: cswap switch ${next.target?.number} --yes`,
      );
    if (crossing) await ctx.notice(crossing);
    if (crossing && (await isDeclined(ctx, "Switch to the other pool?", args.yes))) return 1;
    // A mapped session may have opened while the question was open.
    if (crossing && next.target && !args.yes) describeCrossing(ctx, readRoster(ctx), next.target);
    const outcome: SwitchJson = next.target
      ? await switchTo(ctx, roster, next, force)
      : { switched: false, from: liveJson(roster), to: liveJson(roster), ...next.stay, warnings: [] };
    const warnings = [
      ...next.skipped.map((obstacle) => `Skipped ${accountName(obstacle.account)}: ${obstacle.reason}.`),
      ...outcome.warnings,
      ...shellWarnings(ctx, roster),
    ];
    if (args.json) {
      const modelSource = args.model ? "cli" : MODEL.key;
      const models = model && { models: model.split(",").map((name) => name.trim()), modelSource };
      return await printJson(ctx, {
        ...outcome,
        strategy: account === undefined ? strategy : "direct",
        warnings,
        ...models,
      });
    }
    await ctx.print(outcome.message);
    for (const warning of warnings) await ctx.notice(warning);
  },
});

// `best` and `back` keep their /swap meaning unless an account's name starts with that word.
async function namedTarget(ctx: Context, { accounts }: Roster, typed: string): Promise<Account> {
  return matchAccounts(accounts, typed)[0]
    ? resolveAccount(accounts, typed)
    : await targetAccount(ctx, typed, undefined);
}

function choose(ctx: Context, roster: Roster, strategy: SwitchStrategy, model: string | undefined): Next {
  if (roster.accounts.length === 0) throw new KitError("ConfigError", "There are no accounts yet.", "Run: cswap add");
  if (roster.unregisteredEmail !== undefined) {
    const message = "The live login is not registered. Run overkit add, or name the account to switch to.";
    return stay("unmanaged-account", message);
  }
  // With nobody signed in, the personal plans are the only ones that are safe to assume.
  const anchor = roster.live ?? roster.accounts.find((one) => poolOf(one) === PERSONAL_POOL) ?? roster.accounts[0];
  const pools = anchor ? poolsFor(ctx, anchor) : [];
  const members = roster.accounts.filter((one) => pools.includes(poolOf(one)));
  if (roster.live && members.length === 1 && roster.accounts.length > 1)
    return stay("no-valid-target", `There is no other account in the pool of ${accountName(roster.live)}.`);
  return nextAccount(withUsage(ctx, members), roster.live?.id, strategy, { now: ctx.now(), model });
}

async function switchTo(
  ctx: Context,
  before: Roster,
  { target, why }: { target: Account; why: string },
  force = false,
): Promise<SwitchJson> {
  const onWait = (): void => void ctx.notice("Waiting for Claude Code to finish renewing a login…");
  const result = await switchAccount(ctx, target, { trigger: "manual", reason: why, force, onWait });
  const { switched, from, to = target } = result;
  const name = `account ${to.number}, ${accountName(to)}`;
  const added = readRoster(ctx).accounts.filter(({ id }) => !before.accounts.some((known) => known.id === id));
  return {
    switched,
    from: briefJson(from),
    to: briefJson(to),
    reason: switched ? "switched" : force ? "activated" : "already-active",
    message: switched ? `Switched to ${name}.` : force ? `Activated ${name}.` : `Already on ${name}.`,
    warnings: [
      ...added.map(({ email, number }) => `The login of ${oneLine(email)} was kept as account ${number}.`),
      ...accountWarnings(ctx, to),
      ...(switched ? sessionWarnings(ctx, to) : []),
    ],
  };
}

function liveJson({ live, unregisteredEmail }: Roster): BriefJson {
  return unregisteredEmail === undefined ? briefJson(live) : { number: null, email: unregisteredEmail };
}

/** `reason` is one of claude-swap's, which scripts test for. */
type Stay = { reason: string; message: string };

type Next = ({ target: Account; why: string } | { target?: undefined; stay: Stay }) & { skipped: Obstacle[] };

/** Where a switch goes when no account is named. */
export function nextAccount(all: Metered[], liveId: string | undefined, strategy: SwitchStrategy, need: Need): Next {
  const position = all.findIndex(({ account }) => account.id === liveId);
  const live = all[position];
  const others = [...all.slice(position + 1), ...all.slice(0, Math.max(0, position))];
  if (others.length === 0)
    return stay("only-one-account", "There is no other account. To add one: overkit add --login");
  if (strategy !== "rotation" && strategy !== "next-available") return ranked(live, others, strategy, need);
  const skipped: Obstacle[] = [];
  for (const candidate of others) {
    const obstacle = obstacleOf(strategy === "rotation" ? unmetered(candidate) : candidate, need);
    if (!obstacle) return { target: candidate.account, why: strategy, skipped };
    skipped.push(obstacle);
  }
  return nowhere(others, need);
}

function ranked(live: Metered | undefined, others: Metered[], strategy: Strategy, need: Need): Next {
  const usable = live && !obstacleOf(live, need) ? live : undefined;
  const choice = chooseAccount(usable ? [usable, ...others] : others, strategy, need);
  if (!choice.account) return nowhere(others, need);
  const go = { target: choice.account, why: choice.reason, skipped: [] };
  if (!usable) return go;
  const room = headroom(usable, need);
  const winner = others.find(({ account }) => account === choice.account);
  const isWinner = !winner || (strategy === "best" && !hasMoreRoom(winner, usable, need));
  const isUnknown = (one: Metered): boolean => !obstacleOf(one, need) && headroom(one, need) === undefined;
  if (room === undefined || (isWinner && others.some(isUnknown))) {
    return stay("usage-unavailable", "Some usage is unknown, and no account is known to be better than the live one.");
  }
  return isWinner ? stay("already-best", `${accountName(usable.account)} is already the best: ${choice.reason}.`) : go;
}

function nowhere(others: Metered[], need: Need): Next {
  const skipped = others.flatMap((candidate) => obstacleOf(candidate, need) ?? []);
  if (others.every((candidate) => obstacleOf(unmetered(candidate), need))) {
    return { ...stay("no-valid-target", "No other account can be used."), skipped };
  }
  const choice = chooseAccount(others, "best", need);
  const first = choice.account ? undefined : choice.freesFirst;
  const nextFree = first
    ? ` ${accountName(first.account)} frees up first, at ${formatUpcoming(first.freesAt, need.now)}.`
    : "";
  return { ...stay("candidates-exhausted", `No other account has room.${nextFree}`), skipped };
}

function unmetered({ account }: Metered): Metered {
  return { account, usage: NO_USAGE };
}

function stay(reason: string, message: string): Next {
  return { stay: { reason, message }, skipped: [] };
}
