// Which accounts a caller's subagents may use, and which of them gets the next.

import { type Account, type Client, homeOf, runAccountName } from "../../accounts/logins/account.ts";
import type { Roster } from "../../accounts/logins/roster.ts";
import type { Choice, Need, Obstacle } from "../../accounts/routing/choose.ts";
import { hasPool, JOINED_POOLS, poolOf, poolsFor } from "../../accounts/routing/pools.ts";
import { allowsMore } from "../../clients/claude/permissions.ts";
import { defaultProfile } from "../../clients/claude/profile.ts";
import type { Session } from "../../clients/claude/sessions.ts";
import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { readSetting } from "../../core/settings.ts";
import { joined } from "../../core/text.ts";
import { accountsOf, DEFAULT_CLIENT, otherClients } from "../../services/runner/clients.ts";
import { describeFreeing, unattendedNeed } from "../../services/runner/placement.ts";
import { suggestClientFor } from "../projects/clients.ts";
import { originAccount } from "../projects/origin.ts";
import { type Agent, isActive } from "./agent.ts";
import { readChoices } from "./folders.ts";
import { FIVE_HOUR_LIMIT, WEEKLY_LIMIT, WHEN_SATURATED } from "./settings.ts";

export type AllowedAccounts = { pools: string[]; clients?: Client[]; accounts: Account[]; leftOut: Obstacle[] };

/** `named` is the account that the caller has asked for. A session can ask only within its own pools. */
function allowedAccounts(ctx: Context, roster: Roster, session: Session | undefined, named?: Account): AllowedAccounts {
  const anchor = session ? (originAccount(ctx, roster, session) ?? named) : (named ?? originAccount(ctx, roster));
  if (!anchor) throw noPayer(roster);
  const pools = poolsFor(ctx, anchor);
  if (named && !pools.includes(poolOf(named))) {
    const fix = `To allow it, the user can join the two pools in the setting ${JOINED_POOLS.key}.`;
    throw new KitError(
      "ValidationError",
      `${runAccountName(named)} is in another pool than ${runAccountName(anchor)}.`,
      fix,
    );
  }
  const { unwantedOrganizations } = readChoices(ctx);
  const leftOut = roster.accounts.flatMap((account): Obstacle[] => {
    if (unwantedOrganizations.includes(account.organizationUuid))
      return [{ account, reason: "left out by ccherd setup" }];
    // A home that overkit created gets the shared settings when it is first used.
    const settings = account.adopted ? homeOf(account) : defaultProfile(ctx);
    if (!session || !allowsMore(settings, session.profile)) return [];
    return [{ account, reason: "its settings allow more than this session's (see ccherd doctor)" }];
  });
  return {
    pools,
    leftOut,
    accounts: roster.accounts.filter((account) => !leftOut.some((out) => out.account === account)),
  };
}

/** The same for a subagent that may run on these clients. Pools and shared settings apply only to Claude accounts. */
export function reachOn(
  ctx: Context,
  clients: Client[],
  { roster, session, named }: { roster: Roster; session?: Session; named?: Account },
): AllowedAccounts {
  const namedClaudeAccount = named && hasPool(named) ? named : undefined;
  const home = clients.includes(DEFAULT_CLIENT)
    ? allowedAccounts(ctx, roster, session, namedClaudeAccount)
    : { pools: [], accounts: [], leftOut: [] };
  const others = accountsOf(ctx, otherClients(clients), named && [named.id]);
  return { ...home, clients, accounts: [...home.accounts, ...others] };
}

export function subagentNeed(ctx: Context, model: string, { pools, clients }: Pick<Need, "pools" | "clients">): Need {
  const weekly = readSetting(ctx, WEEKLY_LIMIT);
  return {
    ...unattendedNeed(ctx, model),
    pools,
    clients,
    ceilings: { five_hour: readSetting(ctx, FIVE_HOUR_LIMIT), weekly, model: weekly },
    allowExtraUsage: readSetting(ctx, WHEN_SATURATED) === "use",
  };
}

/** An account's id for each subagent that is running on it. */
export function busyAccounts(agents: Agent[]): string[] {
  return agents.filter(isActive).map((agent) => agent.account.id);
}

export function noRoom(
  ctx: Context,
  need: Need & { cwd: string },
  choice: Extract<Choice, { account: undefined }>,
  leftOut: Obstacle[] = [],
): KitError {
  const reasons = [...choice.obstacles, ...leftOut].map(
    ({ account, reason }) => `${runAccountName(account)}: ${reason}`,
  );

  return new KitError(
    "ValidationError",
    `No account can take a subagent (${reasons.join("; ") || "none is signed in"}).`,
    joined(" ", [describeFreeing(choice, need.now), suggestClientFor(ctx, need.cwd, need.clients)]) ||
      "See: ccherd accounts",
  );
}

function noPayer(roster: Roster): KitError {
  if (roster.accounts.length === 0)
    return new KitError("ConfigError", "No account is registered.", "Run: ccherd setup");
  const message = "The login in use here is not a registered account, so there is no telling which pool it is in.";
  return new KitError("ConfigError", message, "The user can name an account with --account.");
}
