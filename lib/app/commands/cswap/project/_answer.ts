import { accountName } from "../../../../accounts/logins/account.ts";
import { readRoster } from "../../../../accounts/logins/roster.ts";
import { readyHome } from "../../../../accounts/usage/loan.ts";
import type { Context } from "../../../../core/context.ts";
import { printJson } from "../../../../core/json.ts";
import { mappedAccount, mappedName, type Project, projectName } from "../../../../features/projects/assign.ts";
import { readMappings } from "../../../../features/projects/mappings.ts";

export type Verdict = {
  reason: string;
  /** "now", a time, or nothing when there is no point in trying again. */
  retry?: "now" | number;
};

type Home =
  { kind: "live" } | { kind: "removed"; name: string } | { kind: "account"; id: string; name: string; dir: string };

/** Tells the host where the project's sessions are to run from now on, with that home made ready. */
export async function answer(ctx: Context, project: Project, verdict: Verdict, asJson = false): Promise<void> {
  const home = await homeFor(ctx, project);
  if (asJson) return await printJson(ctx, { home, reason: verdict.reason, retry: verdict.retry ?? null });
  const where = home.kind === "live" ? "the live account" : home.name;
  await ctx.print(`${projectName(ctx, project)} runs on ${where}: ${verdict.reason}.`);
}

async function homeFor(ctx: Context, { key }: Project): Promise<Home> {
  const mapping = readMappings(ctx)[key];
  if (!mapping) return { kind: "live" };
  const { accounts } = readRoster(ctx);
  const account = mappedAccount(accounts, mapping);
  if (!account) return { kind: "removed", name: mappedName(accounts, mapping) };
  return { kind: "account", id: account.id, name: accountName(account), dir: (await readyHome(ctx, account)).dir };
}
