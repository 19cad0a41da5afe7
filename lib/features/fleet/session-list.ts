// Other machines' background sessions as a table.
import type { Context } from "../../core/context.ts";
import { table } from "../../core/text.ts";
import { formatAge } from "../../core/time.ts";
import { type Outcome, tryAsking } from "../../services/remote/ask.ts";
import { requireMachines, resolveMachine } from "../../services/remote/machines.ts";
import { type Listed, SESSIONS } from "./requests/sessions.ts";

export type SessionList = { sessions: (Listed & { host: string })[]; errors: { host: string; message: string }[] };

/** Of one machine, or of all. */
export async function listSessions(ctx: Context, typed: string | undefined): Promise<SessionList> {
  const hosts = typed === undefined ? requireMachines(ctx) : [resolveMachine(ctx, typed)];
  const outcomes: Outcome<Listed[]>[] = await Promise.all(hosts.map((host) => tryAsking(ctx, host, SESSIONS, {})));
  return {
    sessions: outcomes.flatMap((one) => (one.trouble ? [] : one.output.map((row) => ({ host: one.host, ...row })))),
    errors: outcomes.flatMap(({ host, trouble }) => (trouble ? [{ host, message: trouble.problem }] : [])),
  };
}

export function renderSessions({ sessions, errors }: SessionList, now: number, columns: number): string {
  const rows = sessions.map(({ host, id, status, startedAt, name, folder }) => {
    return [host, id, status, formatAge(now - startedAt), name, folder];
  });
  const listed =
    rows.length > 0 ? [table([["Machine", "Id", "State", "Age", "Name", "Folder"], ...rows], columns)] : [];
  return [...listed, ...errors.map(({ message }) => `⚠ ${message}`)].join("\n") || "There are no background sessions.";
}
