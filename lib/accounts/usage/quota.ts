// An account's meters as amounts of work, which unlike percentages can be compared between plans.

import { coversModel } from "../../clients/claude/limits.ts";
import { MODEL_SHARE, planOf } from "../logins/plans.ts";
import type { Metered } from "./record.ts";
import { capsOf, type Window, windowsFor } from "./usage.ts";

/** In Pro weeks. `untilLimit` is what can be used before any limit stops the work, and `week` ignores the 5-hour one. */
export type QuotaLeft = { untilLimit: number; week: number };

const FABLE = "Fable";

/** Nothing when there are no figures. A window that has not been read counts as unused. */
export function quotaLeft(metered: Metered, { model, now }: { model?: string; now: number }): QuotaLeft | undefined {
  const windows = windowsFor(metered.usage, model, now);
  if (windows.length === 0) return undefined;
  const plan = planOf(metered.account);
  const left = (kind: Window["kind"], size: number): number[] =>
    windows.filter((window) => window.kind === kind).map(({ percent }) => (size * Math.max(0, 100 - percent)) / 100);
  const week = Math.min(plan.week, ...left("weekly", plan.week), ...left("model", plan.week * MODEL_SHARE));
  const fiveHour = hasFiveHourLimit(metered) ? Math.min(plan.fiveHour, ...left("five_hour", plan.fiveHour)) : Infinity;
  return { untilLimit: Math.min(week, fiveHour), week };
}

/** A probe lists every limit that an account has, so a week without a 5-hour window means that there is none. */
export function hasFiveHourLimit({ account, usage }: Metered): boolean {
  if ([...usage.windows, ...usage.blocks].some(({ kind }) => kind === "five_hour")) return true;
  // Most Codex plans have none.
  if (account.client === "codex") return false;
  const isListed = usage.probe?.succeededAt !== undefined && usage.windows.some(({ kind }) => kind === "weekly");
  return !isListed && !planOf(account).isFiveHourOptional;
}

/** The model among `models` that the account would charge money for. Until a probe says otherwise, credits may be on. */
export function billedModel(metered: Metered, models: string | undefined, now: number): string | undefined {
  const { extra } = metered.usage;
  if (!models || extra?.enabled === false) return undefined;
  const capped = extra && capsOf(metered.usage, { now, model: models }).find(({ kind }) => kind === "model");
  return excludedModel(metered, models) ?? capped?.model;
}

/** The model among `models` that the account's plan does not include. A meter for a model shows that it is included. */
export function excludedModel({ account, usage }: Metered, models: string | undefined): string | undefined {
  if (planOf(account).includesFable || !coversModel(FABLE, models ?? "")) return undefined;
  return usage.windows.some(({ model }) => coversModel(FABLE, model ?? "")) ? undefined : FABLE;
}
