// A swap of the whole fleet on request: the plan, and then the moves.

import { resolveAccount } from "../../accounts/logins/account.ts";
import { reconcile } from "../../accounts/logins/reconcile.ts";
import type { Context } from "../../core/context.ts";
import { describeError } from "../../core/errors.ts";
import { plural, table } from "../../core/text.ts";
import { type Outcome, tryAsking } from "../../services/remote/ask.ts";
import { requireMachines } from "../../services/remote/machines.ts";
import { ownReadings } from "../../services/remote/readings.ts";
import { MachineError } from "../../services/remote/trouble.ts";
import { PLAN_SWAP, type Plan, SWAP } from "./requests/swap.ts";

export type Move = { host: string; from: string; to: string };
export type FleetPlan = { text: string; moves: Move[]; isWhole: boolean };

/** `off` is an account as it is named on this machine. */
export async function planSwap(ctx: Context, off: string | undefined): Promise<FleetPlan> {
  const hosts = requireMachines(ctx);
  const { accounts } = await reconcile(ctx);
  const input = {
    off: off === undefined ? undefined : resolveAccount(accounts, off).id,
    readings: ownReadings(ctx, { refusals: true }),
  };
  const outcomes = await Promise.all(hosts.map((host) => tryAsking(ctx, host, PLAN_SWAP, input)));
  const moves = outcomes.flatMap((outcome) => {
    const { from, to } = outcome.trouble ? {} : outcome.output;
    return from && to ? [{ host: outcome.host, from: from.id, to: to.id }] : [];
  });
  return { ...summary(outcomes, describePlan), moves };
}

export async function carryOut(ctx: Context, moves: Move[]): Promise<Omit<FleetPlan, "moves">> {
  const outcomes = await Promise.all(moves.map(({ host, ...ids }) => tryAsking(ctx, host, SWAP, ids)));
  return summary(outcomes, ({ switched, live }) =>
    switched ? `switched to ${live?.name}` : `left as it is: it has gone to ${live?.name ?? "another login"} meanwhile`,
  );
}

function describePlan({ from, to, reason, busy }: Plan): string {
  if (!to) return `stays${from ? ` on ${from.name}` : ""}: ${reason}`;
  return `${from?.name} → ${to.name}: ${reason}${busy > 0 ? `; ${plural(busy, "session")} in mid-task` : ""}`;
}

function summary<Output>(outcomes: Outcome<Output>[], describe: (output: Output) => string): Omit<FleetPlan, "moves"> {
  const rows = outcomes.map((outcome) => [
    outcome.host,
    outcome.trouble ? describeError(new MachineError(outcome.trouble)) : describe(outcome.output),
  ]);
  return { text: table(rows), isWhole: outcomes.every(({ trouble }) => !trouble) };
}
