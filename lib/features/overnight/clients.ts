// Which clients a night job may use, and which of their accounts.

import { type Account, type Client, clientOf } from "../../accounts/logins/account.ts";
import type { Context } from "../../core/context.ts";
import { accountsOf, type ClientRequest, HOME_CLIENT, namedRunAccount } from "../../services/runner/clients.ts";
import { allowedClients, clientsFor, suggestClientFor } from "../projects/clients.ts";
import { type NightJob, shortId } from "./job.ts";

type Typed = { client?: string; account?: string; model?: string };

/** What a plan needs to know about clients. */
export type ClientRules = {
  /** The accounts of other clients than Claude Code that may run the job. */
  otherAccounts(job: NightJob): Account[];
  /** For a job that finds no room: that a client which it may not use has some. */
  suggestClient(job: NightJob): string | undefined;
};

/** `folder` is where the job comes from. A follow-up keeps its parent's choice unless it makes its own. */
export function chooseClients(
  ctx: Context,
  { client, account, model }: Typed,
  { folder, parent, defaults }: { folder: string; parent?: NightJob; defaults?: ClientRequest },
): Pick<NightJob, "clients" | "otherAccountId" | "folder"> {
  const named = account === undefined ? undefined : namedRunAccount(ctx, account);
  const otherAccountId = named && clientOf(named) !== HOME_CLIENT ? named.id : parent?.otherAccountId;
  const isInherited = parent && [client, account, model].every((choice) => choice === undefined);
  const clients = isInherited ? parent.clients : clientsFor(ctx, folder, { client, account: named, model }, defaults);
  return { clients, otherAccountId, folder };
}

export function clientsOf({ clients }: NightJob): Client[] {
  return clients ?? [HOME_CLIENT];
}

export const NO_OTHER_ACCOUNT = "Codex is missing, its account has been removed, or the folder's mapping rules it out";

export function mayRun(job: NightJob, account: Account, { otherAccounts }: Partial<ClientRules>): boolean {
  if (clientOf(account) !== HOME_CLIENT) return otherAccounts?.(job).some(({ id }) => id === account.id) ?? false;
  return clientsOf(job).includes(HOME_CLIENT) && account.id === (job.accountId ?? account.id);
}

export function readClientRules(ctx: Context): ClientRules {
  const known = new Map<string, Account[]>();
  return {
    otherAccounts({ clients, folder, otherAccountId }) {
      return known.getOrInsertComputed(`${clients} ${otherAccountId} ${folder}`, () => {
        const others = allowedClients(ctx, folder, clients).filter((client) => client !== HOME_CLIENT);
        return accountsOf(ctx, others, otherAccountId === undefined ? undefined : [otherAccountId]);
      });
    },
    suggestClient: (job) =>
      suggestClientFor(ctx, job.folder ?? job.code?.repo, job.clients, `overnight retry ${shortId(job)} --client any`),
  };
}
