// Which clients the subagents and night jobs of a folder may run on.

import type { Client } from "../../accounts/logins/account.ts";
import type { Context } from "../../core/context.ts";
import { readSetting } from "../../core/settings.ts";
import {
  askedClients,
  type ClientRequest,
  DEFAULT_CLIENT,
  hasOtherClient,
  parseClients,
  suggestOtherClient,
} from "../../services/runner/clients.ts";
import { RUN_CLIENT } from "../../services/runner/settings.ts";
import { allowsCodex, requireCodexAllowed } from "./boundary.ts";

/** A request that the folder's mapping forbids is an error. A default that it forbids does not apply there. */
export function clientsFor(ctx: Context, folder: string, request: ClientRequest, defaults?: ClientRequest): Client[] {
  const asked = askedClients(request);
  if (asked && hasOtherClient(asked)) requireCodexAllowed(ctx, folder);
  if (asked) return asked;
  const set = parseClients(defaults?.client ?? readSetting(ctx, RUN_CLIENT));
  const byModel = askedClients({ model: defaults?.model }) ?? [];
  const clients = defaults?.client === undefined && !hasOtherClient(set) && hasOtherClient(byModel) ? byModel : set;
  return allowsCodex(ctx, folder) ? clients : [DEFAULT_CLIENT];
}

/** Those of a job's clients that are still allowed. The folder may have been mapped since the job was made. */
export function allowedClients(ctx: Context, folder: string | undefined, clients = [DEFAULT_CLIENT]): Client[] {
  const isBarred = folder !== undefined && hasOtherClient(clients) && !allowsCodex(ctx, folder);
  return isBarred ? clients.filter((client) => client === DEFAULT_CLIENT) : clients;
}

export function suggestClientFor(
  ctx: Context,
  folder: string | undefined,
  clients?: Client[],
  command?: string,
): string | undefined {
  return folder === undefined || allowsCodex(ctx, folder) ? suggestOtherClient(ctx, clients, command) : undefined;
}
