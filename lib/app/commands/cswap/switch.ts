import { type Account, accountName, resolveAccount } from "../../../accounts/logins/account.ts";
import { reconcile } from "../../../accounts/logins/reconcile.ts";
import { type Roster, readRoster } from "../../../accounts/logins/roster.ts";
import { switchAccount } from "../../../accounts/logins/switch.ts";
import { type BriefJson, briefJson } from "../../../accounts/usage/account-json.ts";
import { readMetered, withUsage } from "../../../accounts/usage/record.ts";
import { FRESHNESS_FLAGS, freshRoster } from "../../../accounts/usage/refresh.ts";
import { accountWarnings, sessionWarnings, shellWarnings } from "../../../accounts/usage/warnings.ts";
import { defaultModel } from "../../../clients/claude/user-settings.ts";
import { defineCommand, JSON_FLAG } from "../../../core/command.ts";
import type { Context } from "../../../core/context.ts";
import { KitError } from "../../../core/errors.ts";
import { printJson } from "../../../core/json.ts";
import { readSetting } from "../../../core/settings.ts";
import { oneLine } from "../../../core/text.ts";
import { MODEL } from "../../../features/swap/auto/settings.ts";
import { type Next, nextAccount, SWITCH_STRATEGIES, type SwitchStrategy } from "./_next-account.ts";

type Outcome = {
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
    account: { type: "positional", required: false, description: "A number, alias or email (default: the next)" },
    strategy: { type: "enum", options: [...SWITCH_STRATEGIES], description: "How to choose, when none is named" },
    model: { type: "string", valueHint: "NAMES", description: "Count these models' limits too: fable,opus or all" },
    force: { type: "boolean", description: "Use the named account's saved login even if it looks dead" },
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
        : { target: resolveAccount(roster.accounts, account), why: "chosen by name", skipped: [] };
    const outcome: Outcome = next.target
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

function choose(ctx: Context, roster: Roster, strategy: SwitchStrategy, model: string | undefined): Next {
  if (roster.accounts.length === 0) throw new KitError("ConfigError", "There are no accounts yet.", "Run: cswap add");
  if (roster.unregisteredEmail !== undefined) {
    const message = "The live login is not registered. Run cswap add, or name the account to switch to.";
    return { stay: { reason: "unmanaged-account", message }, skipped: [] };
  }
  return nextAccount(withUsage(ctx, roster.accounts), roster.live?.id, strategy, { now: ctx.now(), model });
}

async function switchTo(
  ctx: Context,
  before: Roster,
  next: { target: Account; why: string },
  force = false,
): Promise<Outcome> {
  const { target, why } = next;
  const {
    switched,
    from,
    to = target,
  } = await switchAccount(ctx, target, {
    trigger: "manual",
    reason: why,
    force,
    onWait: () => void ctx.notice("Waiting for Claude Code to finish renewing a login…"),
  });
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
      ...accountWarnings(readMetered(ctx, to), ctx.now()),
      ...(switched ? sessionWarnings(ctx, to) : []),
    ],
  };
}

function liveJson({ live, unregisteredEmail }: Roster): BriefJson {
  return unregisteredEmail === undefined ? briefJson(live) : { number: null, email: unregisteredEmail };
}
