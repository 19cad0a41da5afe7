// Carries out the decision on a project's account.

import { type Account, accountName } from "../../accounts/logins/account.ts";
import { reconcile } from "../../accounts/logins/reconcile.ts";
import { readRoster } from "../../accounts/logins/roster.ts";
import { inTransaction } from "../../accounts/logins/state.ts";
import { poolOf } from "../../accounts/routing/pools.ts";
import { withUsage } from "../../accounts/usage/record.ts";
import { FRESHNESS, type Freshness, refreshUsage } from "../../accounts/usage/refresh.ts";
import { findClaude } from "../../clients/claude/client.ts";
import { modelFlag } from "../../clients/claude/flags.ts";
import { defaultModel } from "../../clients/claude/user-settings.ts";
import type { Context } from "../../core/context.ts";
import { formatUpcoming } from "../../core/time.ts";
import { assign, mappedAccount, type Project, projectName } from "./assign.ts";
import { allowedPools, removedAccountError } from "./boundary.ts";
import { decide, type ProjectDecision, type ProjectPolicy, type ProjectSituation } from "./decide.ts";
import { type MappedFolder, type Mapping, readMappings } from "./mappings.ts";
import { readPolicy } from "./settings.ts";

type ProjectPlacement = {
  policy: ProjectPolicy;
  /** Used for a project that has no mapping of its own. One is saved only if it moves. */
  otherwise: Mapping;
  /** The project also moves to an account that frees by this time, when none has room now. */
  waitsUntil?: number;
};

/** A project that stays costs no probe. One that must move waits a little for the others' figures. */
export async function place(ctx: Context, project: Project, placement: ProjectPlacement): Promise<ProjectDecision> {
  const { policy, otherwise, waitsUntil = 0 } = placement;
  const look = (): ProjectSituation => situationOf(ctx, readMappings(ctx)[project.key] ?? otherwise);
  const seen = look();
  const first = decide(seen, policy);
  if (first.action === "stay" || seen.mode === "fixed") return first;
  await refreshForChoice(ctx, poolMembers(seen), FRESHNESS.launch);
  return inTransaction(ctx, () => {
    const decision = decide(look(), policy);
    if (decision.action === "move" || (decision.action === "wait" && decision.freesAt <= waitsUntil)) {
      const reason = decision.action === "wait" ? `${decision.reason}, and this one frees first` : decision.reason;
      const from = otherwise.mode === "unplaced" ? undefined : otherwise.account;
      assign(ctx, project, decision.account, "auto", { trigger: "project", reason, from });
    }
    return decision;
  });
}

export function situationOf(ctx: Context, mapping: Mapping): ProjectSituation {
  const accounts = withUsage(ctx, readRoster(ctx).accounts);
  return {
    mode: mapping.mode,
    current: accounts.find(({ account }) => account.id === mapping.account.id),
    accounts,
    pools: allowedPools(ctx, mapping),
    now: ctx.now(),
  };
}

export async function refreshForChoice(ctx: Context, accounts: Account[], freshness: Freshness): Promise<void> {
  if (!findClaude(ctx)) return;
  const onStart = (): void => {
    if (ctx.isTerminal("stderr")) void ctx.notice("Checking which account has room…");
  };
  await refreshUsage(ctx, accounts, { ...freshness, onStart });
}

function poolMembers({ accounts, pools }: ProjectSituation): Account[] {
  return accounts.map(({ account }) => account).filter((account) => pools.includes(poolOf(account)));
}

/** The account that a session in a mapped folder starts on. */
export async function startingAccount(ctx: Context, { key, mapping }: MappedFolder, argv: string[]): Promise<Account> {
  const { accounts } = await reconcile(ctx);
  const folder = projectName(ctx, { key });
  const chosen = readPolicy(ctx, { model: modelFlag(argv) });
  const policy = { ...chosen, model: chosen.model ?? defaultModel(ctx) };
  const decision = await place(ctx, { key }, { policy, otherwise: mapping });
  if (decision.action === "move") {
    await ctx.notice(`${folder} now runs on ${accountName(decision.account)}: ${decision.reason}.`);
    return decision.account;
  }
  if (decision.action === "wait" && mapping.mode !== "fixed") {
    const at = formatUpcoming(decision.freesAt, ctx.now());
    await ctx.notice(`No account in this pool has room. ${accountName(decision.account)} frees first, at ${at}.`);
  }
  const account = decision.action === "stay" ? decision.account : mappedAccount(accounts, mapping);
  if (account) return account;
  throw removedAccountError(ctx, { key, mapping });
}
