// What `cswap auto` reports. The names and fields are claude-swap 0.26's, which scripts read.

import { type Account, accountName, loginState, reloginCommand } from "../../../accounts/logins/account.ts";
import { headroom } from "../../../accounts/routing/choose.ts";
import { briefJson } from "../../../accounts/usage/account-json.ts";
import type { Metered } from "../../../accounts/usage/record.ts";
import { windowLabel, windowsFor } from "../../../accounts/usage/usage.ts";
import { coversModel } from "../../../clients/claude/limits.ts";
import type { JsonObject } from "../../../core/json.ts";
import { formatPercent, oneLine } from "../../../core/text.ts";
import { formatUpcoming, isoSeconds } from "../../../core/time.ts";
import { type AutoDecision, type AutoMemory, usedPercent } from "./decide.ts";
import type { AutoPolicy } from "./settings.ts";

export type AutoEvent = { event: string; fields: JsonObject; text: string };

export function pollEvent(accounts: Metered[], live: Account | undefined, policy: AutoPolicy, now: number): AutoEvent {
  const { model, threshold } = policy;
  const byNumber = (value: (one: Metered) => unknown): JsonObject =>
    Object.fromEntries(accounts.map((one) => [one.account.number, value(one)]));
  const percents = ({ usage }: Metered): JsonObject | undefined => {
    const windows = windowsFor(usage, model, now);
    const entries = windows.map((window) => [window.kind === "weekly" ? "7d" : windowLabel(window), window.percent]);
    return entries.length > 0 ? Object.fromEntries(entries) : undefined;
  };
  const standings = accounts.map((one) => {
    const used = usedPercent(one, policy, now);
    return `${accountName(one.account)}${one.account.id === live?.id ? " (live)" : ""} ${used === undefined ? "unknown" : formatPercent(used)}`;
  });
  const headroomPct = byNumber((one) => headroom(one, { now, model }) ?? null);
  return {
    event: "poll",
    fields: { active: briefJson(live), headroomPct, threshold, windowsPct: byNumber(percents) },
    text: `${standings.join(", ") || "No accounts"}; switching at ${threshold}%`,
  };
}

export function decisionEvent(
  decision: AutoDecision,
  from: Account | undefined,
  dryRun: boolean,
  now: number,
): AutoEvent {
  if (decision.action === "stay") {
    const { reason, detail } = decision;
    return { event: "no-switch", fields: { reason, detail }, text: `No switch: ${reason} (${detail})` };
  }
  if (decision.action === "exhausted") {
    const text = `Every account is at a limit. The first has room again at ${formatUpcoming(decision.freesAt, now)}`;
    return { event: "all-exhausted", fields: { earliestResetAt: isoSeconds(decision.freesAt) }, text };
  }
  const { trigger, to, reason } = decision;
  return {
    event: "switch",
    fields: { trigger, from: briefJson(from), to: briefJson(to), warnings: [], dryRun },
    text: `${dryRun ? "Would switch" : "Switched"} to ${accountName(to)} (${trigger}): ${reason}`,
  };
}

/** The logins that have died or come back since the last check. */
export function quarantineEvents(accounts: Metered[], before: AutoMemory, after: AutoMemory, now: number): AutoEvent[] {
  return accounts.flatMap(({ account }): AutoEvent[] => {
    const isDead = after.dead.includes(account.id);
    if (isDead === before.dead.includes(account.id)) return [];
    const reason = isDead ? loginState(account, now) : "credentials-replaced";
    const news = isDead ? `is passed over (login ${reason}). Run: ${reloginCommand(account)}` : "can be used again";
    const fields = { number: String(account.number), email: account.email, reason };
    return [{ event: `account-${isDead ? "" : "un"}quarantined`, fields, text: `${accountName(account)} ${news}` }];
  });
}

/** A misspelt model would otherwise be watched in silence, and never reach its threshold. */
export function modelWarnings(accounts: Metered[], { model = "all" }: AutoPolicy): AutoEvent[] {
  const windows = accounts.flatMap(({ usage }) => usage.windows);
  if (windows.length === 0 || model.toLowerCase() === "all") return [];
  return model
    .split(",")
    .filter((name) => name.trim() && !windows.some((window) => coversModel(window.model ?? "", name)))
    .map((name) => `No account reports a limit for the model "${oneLine(name.trim())}".`)
    .map((message) => ({ event: "config-warning", fields: { message }, text: message }));
}

export function sleepEvent(ms: number, now: number): AutoEvent {
  const fields = { seconds: Math.round(ms / 1000), until: isoSeconds(now + ms) };
  return { event: "sleep", fields, text: `Next check at ${formatUpcoming(now + ms, now)}` };
}

export function errorEvent(message: string): AutoEvent {
  return { event: "error", fields: { message, transient: true }, text: `Error: ${oneLine(message)}` };
}
