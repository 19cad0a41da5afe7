// Looks through the spend ledger for mapped work that was served outside its pool.
import { accountName } from "../../accounts/logins/account.ts";
import type { Roster } from "../../accounts/logins/roster.ts";
import { poolOf } from "../../accounts/routing/pools.ts";
import type { Context } from "../../core/context.ts";
import { withDatabase } from "../../core/database.ts";
import { LEDGER, SLOT } from "../spend/ledger.ts";
import { accountOfPayer } from "../spend/payer.ts";
import { scanLogs } from "../spend/scan.ts";
import { allowedPools, distinct, isOpenToCodex } from "./boundary.ts";
import { recordedClaims } from "./claims.ts";
import type { MappedFolder } from "./mappings.ts";

type Use = { client: string; session: string; project: string; payer: string; first: number; last: number; n: number };

export type AuditFinding = {
  /** The key of the mapping. */
  project: string;
  session: string;
  /** Null where the ledger does not know who paid, as for an API key. Such work may have been inside the pool. */
  account: string | null;
  /** The ledger counts in quarter hours, and these are the start of the first and the end of the last. */
  from: number;
  until: number;
  responses: number;
};

const USES = `SELECT client, session, project, payer, min(slot) AS first, max(slot) AS last, sum(responses) AS n
  FROM totals WHERE responses > 0 GROUP BY client, session, project, payer ORDER BY first`;

/** Judges all of history by today's mappings. `checked` counts the responses that a mapping applies to. */
export async function auditMappings(
  ctx: Context,
  roster: Roster,
): Promise<{ findings: AuditFinding[]; checked: number; unreadableLogs: number }> {
  const unreadable = await scanLogs(ctx, roster);
  const uses = withDatabase(ctx, LEDGER, (database) => database.query<Use, []>(USES).all());
  const byFolder = new Map<string, MappedFolder[]>();
  const findings: AuditFinding[] = [];
  let checked = 0;
  for (const use of uses) {
    const { session, project, first, last, n: responses } = use;
    const own = byFolder.getOrInsertComputed(project, () => recordedClaims(ctx, undefined, project));
    const claims = distinct([...own, ...recordedClaims(ctx, session, undefined)]);
    if (claims.length > 0) checked += responses;
    const when = { from: first * SLOT, until: (last + 1) * SLOT };
    for (const claim of claims.filter((one) => !isInside(ctx, roster, use, one)))
      findings.push({ project: claim.key, session, account: payerName(roster, use), ...when, responses });
  }
  return { findings, checked, unreadableLogs: unreadable.length };
}

// A payer ends in its organization, which is the pool of a team seat even after that account has been removed.
function isInside(ctx: Context, { accounts }: Roster, { client, payer }: Use, { mapping }: MappedFolder): boolean {
  if (client === "codex") return isOpenToCodex(mapping);
  const account = accountOfPayer(payer, accounts);
  const pool = account ? poolOf(account) : (payer.split(":").at(-1) ?? "");
  return payer === mapping.account.id || allowedPools(ctx, mapping).includes(pool);
}

function payerName({ accounts }: Roster, { client, payer }: Use): string | null {
  if (client === "codex") return "Codex";
  const account = accountOfPayer(payer, accounts);
  if (account) return accountName(account);
  return payer ? `an unregistered account (organization ${payer.split(":").at(-1)})` : null;
}
