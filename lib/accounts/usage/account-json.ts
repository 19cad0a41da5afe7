// claude-swap's `--json` shapes, schema version 1. Fields may be added, never changed.

import type { JsonObject } from "../../core/json.ts";
import { formatClock, formatDuration, HOUR, isoSeconds, SECOND } from "../../core/time.ts";
import { type Account, loginState } from "../logins/account.ts";
import { extraPercent } from "./cards.ts";
import { weeklyPace } from "./pace.ts";
import type { Metered } from "./record.ts";
import { activeBlocks, currentWindows, type Usage, usageAge, type Window } from "./usage.ts";

/** Older figures move from `usage` to `lastGoodUsage`, so that a script does not act on them. */
const TRUSTED_FOR = HOUR;

const STATUS_OF_LOGIN = {
  expired: "relogin_required",
  rejected: "relogin_required",
  "signed-out": "no_credentials",
  unreadable: "keychain_unavailable",
};

export type BriefJson = { number: number | null; email: string } | null;

export function briefJson(account: Account | undefined): BriefJson {
  return account ? { number: account.number, email: account.email } : null;
}

export function accountJson(metered: Metered, now: number): JsonObject {
  const { account, usage } = metered;
  const blocks = activeBlocks(usage, now);
  return {
    number: account.number,
    email: account.email,
    organizationName: account.organizationName,
    organizationUuid: account.organizationUuid,
    isOrganization: account.organizationUuid !== "",
    ...figuresJson(metered, now),
    alias: account.alias,
    disabled: account.disabled || undefined,
    loginState: loginState(account, now),
    loginExpiresAt: optionalTime(account.login.endsAt),
    blocks: blocks[0] && blocks.map(({ kind, model, until }) => ({ kind, model, until: optionalTime(until) })),
  };
}

function figuresJson({ account, usage }: Metered, now: number): JsonObject {
  const age = usageAge(usage, now);
  const usageStatus = statusOf(account, age, now);
  if (age === undefined) return { usageStatus, usage: null };
  const figures = usageJson(usage, now);
  const at = isoSeconds(now - age);
  const seconds = tenths(age / SECOND);
  return usageStatus === "ok"
    ? { usageStatus, usage: figures, usageFetchedAt: at, usageAgeSeconds: seconds }
    : { usageStatus, usage: null, lastGoodUsage: figures, lastGoodFetchedAt: at, lastGoodAgeSeconds: seconds };
}

function statusOf(account: Account, age: number | undefined, now: number): string {
  const state = loginState(account, now);
  if (state !== "ok") return STATUS_OF_LOGIN[state];
  if (account.kind === "apiKey") return "api_key";
  if (age !== undefined && age <= TRUSTED_FOR) return "ok";
  return (account.login.accessExpiresAt ?? Infinity) <= now ? "token_expired" : "unavailable";
}

function usageJson(usage: Usage, now: number): JsonObject {
  const windows = currentWindows(usage, now);
  const ofKind = (kind: Window["kind"]): JsonObject[] =>
    windows.filter((window) => window.kind === kind).map((window) => windowJson(window, now));
  const scoped = ofKind("model");
  const { extra } = usage;
  const pct = extra?.enabled ? extraPercent(extra) : undefined;
  return {
    fiveHour: ofKind("five_hour")[0],
    sevenDay: ofKind("weekly")[0],
    spend: pct === undefined ? undefined : { used: extra?.used, limit: extra?.limit, pct, currency: extra?.currency },
    scoped: scoped[0] && scoped,
  };
}

function windowJson(window: Window, now: number): JsonObject {
  const { percent, resetsAt, model } = window;
  const pace = weeklyPace(window);
  return {
    pct: percent,
    ...(resetsAt !== undefined && {
      // With the offset spelt out, as the server gives it.
      resetsAt: isoSeconds(resetsAt).replace("Z", "+00:00"),
      countdown: formatDuration(resetsAt - now),
      clock: formatClock(resetsAt, now),
    }),
    ...(pace && {
      expectedPct: tenths(pace.expectedPercent),
      aheadOfPace: pace.isAhead,
      projectedExhaustionAt: optionalTime(pace.runsOutAt),
      willLastToReset: pace.lastsToReset,
    }),
    name: model,
  };
}

function optionalTime(at: number | undefined): string | undefined {
  return at === undefined ? undefined : isoSeconds(at);
}

function tenths(value: number): number {
  return Math.round(value * 10) / 10;
}
