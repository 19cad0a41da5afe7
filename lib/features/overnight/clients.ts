// Which clients a night job may use, and which of their accounts.

import { type Account, CLIENTS, type Client, clientOf } from "../../accounts/logins/account.ts";
import { hasPool } from "../../accounts/routing/pools.ts";
import type { Context } from "../../core/context.ts";
import { KitError, unlessItFails } from "../../core/errors.ts";
import { accountsOf, DEFAULT_CLIENT, namedRunAccount, otherClients } from "../../services/runner/clients.ts";
import { choosesCodex, type TypedChoice } from "../../services/runner/typed-choice.ts";
import { allowsCodex, requireCodexAllowed } from "../projects/boundary.ts";
import { allowedClients, clientsFor, suggestClientFor } from "../projects/clients.ts";
import { readConfig } from "./config.ts";
import { type JobCheckout, type NightJob, shortId } from "./job.ts";
import { storedProfiles } from "./profile.ts";

/** What a plan needs to know about clients. */
export type ClientRules = {
  /** The accounts of other clients than Claude Code that may run the job or review it. */
  otherAccounts(job: NightJob): Account[];
  /** For a job that finds no room: that a client which it may not use has some. */
  suggestClient(job: NightJob): string | undefined;
};

/** `folder` is where the job comes from. A follow-up keeps its parent's choices unless it makes its own. */
export function chooseClients(
  ctx: Context,
  { client, account, model, review }: TypedChoice,
  { folder, parent, code }: { folder: string; parent?: NightJob; code?: JobCheckout },
): Pick<NightJob, "clients" | "otherAccountId" | "folder" | "wantsReview"> {
  const profile = code && storedProfiles(ctx)[code.repo];
  const named = account === undefined ? undefined : namedRunAccount(ctx, account);
  const otherAccountId = named && !hasPool(named) ? named.id : parent?.otherAccountId;
  const isInherited = parent && [client, account, model].every((choice) => choice === undefined);
  // A mistake in the night config is reported once the job is queued.
  const defaults = { client: profile?.client, model: unlessItFails(() => readConfig(ctx).model) };
  const clients = isInherited ? parent.clients : clientsFor(ctx, folder, { client, account: named, model }, defaults);
  const isCoding = code !== undefined && !code.isReadOnly;
  if (review && !isCoding) throw new KitError("UsageError", "--review goes with a coding job.", "Pass --repo.");
  if (review) requireCodexAllowed(ctx, folder);
  const wantsReview =
    isCoding && (review ?? (parent ? parent.wantsReview : profile?.review)) && allowsCodex(ctx, folder);
  return { clients, otherAccountId, folder, wantsReview: wantsReview || undefined };
}

export function clientsOf({ clients }: NightJob): Client[] {
  return clients ?? [DEFAULT_CLIENT];
}

/** The folder whose mapping decides about Codex. A request may be a team's work whichever repository it names. */
export function decidingFolder(ctx: Context, queuedIn: string, repo: string | undefined): string {
  return allowsCodex(ctx, queuedIn) ? (repo ?? queuedIn) : queuedIn;
}

/** Another machine may lack this folder's mapping, or default to Codex, so a request for it spells out the limit. */
export function clientLimits(ctx: Context, request: TypedChoice, folder: string): TypedChoice {
  if (choosesCodex(request)) requireCodexAllowed(ctx, folder);
  return allowsCodex(ctx, folder) ? {} : { client: DEFAULT_CLIENT, review: false };
}

export function whyNoAccount(job: NightJob): string {
  if (!clientsOf(job).includes(DEFAULT_CLIENT))
    return "Codex is missing, its account has been removed, or the folder's mapping rules it out";
  return job.accountId ? "its account has been removed" : "no account is registered. Run: overkit add";
}

export function mayRun(job: NightJob, account: Account, { otherAccounts }: Partial<ClientRules>): boolean {
  if (!clientsOf(job).includes(clientOf(account))) return false;
  if (!hasPool(account)) return otherAccounts?.(job).some(({ id }) => id === account.id) ?? false;
  return account.id === (job.accountId ?? account.id);
}

export function readClientRules(ctx: Context): ClientRules {
  const known = new Map<string, Account[]>();
  return {
    otherAccounts({ clients: own, wantsReview, folder, otherAccountId }) {
      const clients = wantsReview ? [...CLIENTS] : own;
      return known.getOrInsertComputed(`${clients} ${otherAccountId} ${folder}`, () => {
        const others = otherClients(allowedClients(ctx, folder, clients));
        return accountsOf(ctx, others, otherAccountId === undefined ? undefined : [otherAccountId]);
      });
    },
    suggestClient: (job) =>
      suggestClientFor(
        ctx,
        job.folder ?? job.code?.repo,
        job.clients,
        `overkit queue retry ${shortId(job)} --client any`,
      ),
  };
}
