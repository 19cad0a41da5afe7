// What the subscriptions cost, and how a report names those who paid.

import { codexAccounts } from "../../accounts/codex/accounts.ts";
import { type Account, accountName } from "../../accounts/logins/account.ts";
import { PLANS, planOf } from "../../accounts/logins/plans.ts";
import { readRoster } from "../../accounts/logins/roster.ts";
import { type Metered, withUsage } from "../../accounts/usage/record.ts";
import type { Context } from "../../core/context.ts";
import type { TotalKey } from "./ledger.ts";
import { accountOfPayer } from "./payer.ts";

/** `monthlyUsd` is absent when neither the list nor the user gives a price. */
export type PlanPrice = { account: string; plan: string; monthlyUsd?: number };

export const UNATTRIBUTED = "unattributed";
const CODEX = "codex:";

/** Every Claude account but API keys, and each Codex account that the user has given a price. */
export function listPlans(accounts: Account[], own: Record<string, number>): PlanPrice[] {
  const claude = accounts
    .filter((account) => account.kind !== "apiKey")
    .map((account): PlanPrice => {
      const plan = planOf(account);
      const ownPrices = planKeys(account).map((name) => own[name]);
      const monthlyUsd = ownPrices.find(Number.isFinite) ?? plan.monthlyUsd;
      return { account: distinctName(account, accounts), plan: plan.key, monthlyUsd };
    });
  const codex = Object.entries(own).filter(([name]) => name.startsWith(CODEX));
  return [...claude, ...codex.map(([account, monthlyUsd]) => ({ account, plan: "codex", monthlyUsd }))];
}

/** The user's plan prices that name no account and no plan, as after a typo or a change of alias. */
export function unknownPlanKeys(accounts: Account[], own: Record<string, number>): string[] {
  const plans = Object.values(PLANS).flatMap(({ key, name }) => [key, name.toLowerCase()]);
  const known = new Set([...plans, "enterprise", ...accounts.flatMap(planKeys)]);
  return Object.keys(own).filter((key) => !known.has(key) && !key.startsWith(CODEX));
}

export function payerName({ client, payer }: Pick<TotalKey, "client" | "payer">, accounts: Account[]): string {
  if (client === "codex") return CODEX + (payer.toLowerCase() || UNATTRIBUTED);
  const account = accountOfPayer(payer, accounts);
  if (account) return distinctName(account, accounts);
  return payer === "" || payer.startsWith(":") ? UNATTRIBUTED : `removed account ${payer.slice(0, 8)}`;
}

/** Whether an account's usage is set against the plans. Unattributed Claude usage is taken to be on one of them. */
export function isOnPricedPlan(account: string, plans: PlanPrice[]): boolean {
  const priced = plans.filter((plan) => plan.monthlyUsd !== undefined);
  return priced.some((plan) => (account === UNATTRIBUTED ? !plan.account.startsWith(CODEX) : plan.account === account));
}

function planKeys(account: Account): string[] {
  const plan = planOf(account);
  return [account.alias ?? [], account.number, account.email, plan.name || [], plan.key]
    .flat()
    .map((key) => `${key}`.toLowerCase());
}

// One email can be in several organizations.
function distinctName(account: Account, accounts: Account[]): string {
  const name = accountName(account);
  return accounts.some((other) => other !== account && accountName(other) === name)
    ? `${name} (${account.number})`
    : name;
}

/** An account with limits, under the name that reports give it. */
export type Subscription = Metered & { name: string };

export function subscriptions(ctx: Context): Subscription[] {
  const { accounts } = readRoster(ctx);
  const all: Account[] = [...accounts, ...codexAccounts(ctx)].filter(({ kind }) => kind !== "apiKey");
  return withUsage(ctx, all).map(({ account, usage }) => {
    const { client = "claude", alias = "", id } = account;
    return { account, usage, name: payerName({ client, payer: client === "codex" ? alias : id }, accounts) };
  });
}
