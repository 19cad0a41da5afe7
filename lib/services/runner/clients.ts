// Which clients a job may run on. Another vendor's is among them only when the user has asked for it.

import { namedCodexAccount } from "../../accounts/codex/accounts.ts";
import { type Account, CLIENTS, type Client, clientOf, resolveAccount } from "../../accounts/logins/account.ts";
import { readRoster } from "../../accounts/logins/roster.ts";
import { obstacleOf } from "../../accounts/routing/choose.ts";
import { withUsage } from "../../accounts/usage/record.ts";
import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { oneLine } from "../../core/text.ts";
import { DRIVERS, driverFor } from "./driver.ts";
import { RUN_CLIENT } from "./settings.ts";
import { CODEX_PREFIX, clientOfModel, isCodexAccount } from "./typed-choice.ts";

/** The client that work stays on unless the user says otherwise. */
export const DEFAULT_CLIENT: Client = "claude";

export const CLIENT_FLAG = {
  client: {
    type: "string",
    valueHint: "claude|codex|any",
    description: "Who does the work. With any, it goes on with the other when one is at its limit",
  },
} as const;

/** What the user has typed. Each of them can imply a client. */
export type ClientRequest = { client?: string; account?: Account; model?: string };

/** A Claude account, or as `codex:<name>` a Codex account. */
export function namedRunAccount(ctx: Context, typed: string): Account {
  if (isCodexAccount(typed)) return namedCodexAccount(ctx, typed.replace(CODEX_PREFIX, ""));
  return resolveAccount(readRoster(ctx).accounts, typed);
}

/** The clients that a request asks for, the preferred one first. Nothing if it leaves that to the defaults. */
export function askedClients({ client, account, model }: ClientRequest): Client[] | undefined {
  const byAccount = account && clientOf(account);
  const byModel = model === undefined ? undefined : clientOfModel(model);
  const implied = byAccount ?? byModel;
  const clients = client === undefined ? implied && [implied] : parseClients(client);
  if (!clients) return undefined;
  const refuse = (what: string, owner: Client): KitError =>
    new KitError("UsageError", `${what} belongs to ${DRIVERS[owner].name}, but the work is to run elsewhere.`);
  if (byAccount && !clients.includes(byAccount)) throw refuse("That account", byAccount);
  if (byModel && !clients.includes(byModel)) throw refuse(`The model ${oneLine(model ?? "")}`, byModel);
  return clients.toSorted((one, other) => Number(other === implied) - Number(one === implied));
}

export function parseClients(typed: string): Client[] {
  const word = typed.trim().toLowerCase();
  const clients = CLIENTS.filter((client) => word === client || word === "any");
  if (clients.length > 0) return clients;
  throw new KitError("UsageError", `--client takes ${RUN_CLIENT.range}, not "${oneLine(typed)}".`);
}

/** The model to ask this account's client for. Nothing, which means its default, if the model is another client's. */
export function modelFor(account: Pick<Account, "id">, model: string | undefined): string | undefined {
  const client = clientOf(account);
  return model && (clientOfModel(model) ?? client) === client ? model : undefined;
}

export function otherClients(clients: readonly Client[]): Client[] {
  return clients.filter((client) => client !== DEFAULT_CLIENT);
}

export function hasOtherClient(clients: Client[]): boolean {
  return otherClients(clients).length > 0;
}

/** The accounts of these clients that a job may be given. `only` is as in `Failover`. */
export function accountsOf(ctx: Context, clients: Client[] = [DEFAULT_CLIENT], only?: string[]): Account[] {
  return clients.flatMap((client) => DRIVERS[client].accounts(ctx, only));
}

/** The `only` of a job that may use these accounts. Another client's counts if it was named, and not as the active one. */
export function pinnedIds(accounts: Account[], named: Account | undefined): string[] {
  return accounts.flatMap(({ id }) => (clientOf({ id }) === DEFAULT_CLIENT || id === named?.id ? id : []));
}

export function findRunAccount(ctx: Context, id: string): Account | undefined {
  return driverFor(id).findAccount(ctx, id);
}

/** For work that has found no room on its own clients: that another has some, and how to use it. */
export function suggestOtherClient(
  ctx: Context,
  clients: Client[] = [DEFAULT_CLIENT],
  command?: string,
): string | undefined {
  const others = CLIENTS.filter((client) => !clients.includes(client));
  const need = { now: ctx.now(), clients: others, isUnattended: true };
  const open = withUsage(ctx, accountsOf(ctx, others)).find((candidate) => !obstacleOf(candidate, need));
  if (!open) return undefined;
  const client = clientOf(open.account);
  return `${DRIVERS[client].name} has room. If the user wants the work sent there: ${command ?? `--client ${client}, or --client any.`}`;
}
