// A project of another program, such as bb, which starts the sessions itself and reports how their turns end.
import type { Account } from "../../accounts/logins/account.ts";
import { markRejected, type Roster, readRoster } from "../../accounts/logins/roster.ts";
import { freshenLoan, hadLoan } from "../../accounts/usage/loan.ts";
import { updateUsage } from "../../accounts/usage/record.ts";
import { withRefusal } from "../../accounts/usage/usage.ts";
import { type Refusal, refusalFromParams } from "../../clients/claude/limits.ts";
import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { capitalised, oneLine } from "../../core/text.ts";
import { spreadCap } from "../../services/remote/machines.ts";
import { assign, mappedAccount, mappingTo, type Project } from "./assign.ts";
import { allowedPools, claimsOf, describeClaim } from "./boundary.ts";
import { type Mapping, readMappings } from "./mappings.ts";
import { folderAccount } from "./origin.ts";

export type TurnFailure = {
  /** Absent when the login was turned down. */
  limit?: Refusal;
  /** 1 for a turn's first try. */
  attempt: number;
  /** The turn started no sooner than this. */
  sentAfter: number;
  /** The id of the account that the host has the project on, or nothing for the default profile. */
  runningOn?: string;
};

export const PROJECT_ARGUMENTS = {
  project: { type: "positional", required: true, description: "The program's name and its id for the project: bb:123" },
  name: { type: "string", description: "What the history should call it" },
  folder: { type: "string", description: "Its folder. If that is mapped, the project keeps to the mapping's pool" },
} as const;

export function parseProject({ project, name }: { project: string; name?: string }): Project {
  if (/^[a-z]+:\S{1,200}$/.test(project)) return { key: project, name };
  throw new KitError("UsageError", `"${oneLine(project)}" is not of the form program:id.`, "For a folder: cswap map");
}

/** Puts a project where its folder's mapping says, unless it already has an account of that pool. */
export function followFolder(ctx: Context, project: Project, folder: string | undefined): void {
  const [claim] = claimsOf(ctx, [folder]);
  const own = readMappings(ctx)[project.key];
  if (!claim || (own && allowedPools(ctx, claim.mapping).includes(own.pool))) return;
  const account = folderAccount(ctx, readRoster(ctx), folder);
  const mode = claim.mapping.mode === "fixed" ? "fixed" : "auto";
  if (account) assign(ctx, project, account, mode, { trigger: "project", reason: describeClaim(ctx, claim) });
}

/** A project with no mapping is on the live account, and has been since that became live. */
export function currentMapping(ctx: Context, roster: Roster, { key }: Project): Mapping | undefined {
  return readMappings(ctx)[key] ?? (roster.live && mappingTo(roster.live, "auto", roster.liveSince));
}

/** bb names a model's week `seven_day_<model>`. An unknown window's reset time is ignored, as it may be days off. */
export function limitOf(window: string | undefined, resetsAt: number | undefined): Refusal {
  const family = /^seven_day_([a-z]+)$/.exec(window ?? "")?.[1];
  const model = family && capitalised(family);
  const refusal = refusalFromParams({ limit_model: model, rate_limit_info: { rateLimitType: window } });
  return refusal.kind === "other" ? refusal : { ...refusal, resetsAt };
}

/** Records a failure against the project's account, unless the turn may have started on the one before it. */
export async function recordFailure(ctx: Context, project: Project, failure: TurnFailure): Promise<void> {
  const roster = readRoster(ctx);
  const mapping = currentMapping(ctx, roster, project);
  const account = mapping && mappedAccount(roster.accounts, mapping);
  const isInForce = failure.runningOn === readMappings(ctx)[project.key]?.account.id;
  if (!account || !isInForce || failure.sentAfter < mapping.since) return;
  const { limit } = failure;
  if (limit) {
    updateUsage(ctx, account.id, (usage) => withRefusal(usage, limit, ctx.now()));
    spreadCap(ctx, account, limit.model);
  } else if (!(await gotFreshLoan(ctx, roster, account, failure))) markRejected(ctx, account);
}

async function gotFreshLoan(ctx: Context, roster: Roster, account: Account, failure: TurnFailure): Promise<boolean> {
  const mayHaveLapsed = failure.attempt === 1 && failure.runningOn !== undefined && hadLoan(ctx, roster, account);
  return mayHaveLapsed && (await freshenLoan(ctx, account)) !== undefined;
}
