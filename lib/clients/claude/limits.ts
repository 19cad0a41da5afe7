// A plan's rate limits, and how Claude Code 2.1.358 reports a request that one of them has stopped.

import * as v from "valibot";
import { lenient, maybeFlag, maybeNumber, maybeText } from "../../core/json.ts";

export type Limit = {
  kind: "five_hour" | "weekly" | "model";
  /** The server's display name, such as "Fable", for a per-model limit. */
  model?: string;
  percent: number;
  /** Absent while the window has not begun. */
  resetsAt?: number;
};

/** Paid use beyond the plan, in whole units of the currency. */
export type ExtraUsage = { enabled: boolean; used?: number; limit?: number; currency: string };

export function isSameLimit(one: { kind: string; model?: string }, other: { kind: string; model?: string }): boolean {
  return one.kind === other.kind && one.model?.toLowerCase() === other.model?.toLowerCase();
}

/** Whether a per-model limit, named like "Fable", covers a model given by id, alias or display name. */
export function coversModel(limitName: string, model: string): boolean {
  const words = (text: string): string[] => text.toLowerCase().match(/[a-z]+/g) ?? [];
  const family = words(limitName).find((word) => word !== "claude");
  return family !== undefined && words(model).includes(family);
}

export type Refusal = { kind: Limit["kind"] | "credits" | "other"; model?: string; resetsAt?: number };

export const LimitInfo = v.object({
  status: maybeText,
  rateLimitType: maybeText,
  resetsAt: maybeNumber,
  overageDisabledReason: maybeText,
  isUsingOverage: maybeFlag,
  unifiedWindows: lenient(v.record(v.string(), lenient(v.object({ utilization: v.number(), resetsAt: maybeNumber })))),
});

/** `apiErrorParams` in a transcript, and `api_error_params` in a headless stream. */
export const RefusalParams = v.object({ limit_model: maybeText, rate_limit_info: lenient(LimitInfo) });

/** The windows by the server's names for them. */
export const NAMED_WINDOWS: Record<string, Pick<Limit, "kind" | "model">> = {
  five_hour: { kind: "five_hour" },
  seven_day: { kind: "weekly" },
  seven_day_opus: { kind: "model", model: "Opus" },
  seven_day_sonnet: { kind: "model", model: "Sonnet" },
};

export function refusalFromParams(params: v.InferOutput<typeof RefusalParams>): Refusal {
  const { rateLimitType = "", resetsAt, overageDisabledReason } = params.rate_limit_info ?? {};
  const named = params.limit_model
    ? ({ kind: "model", model: params.limit_model } as const)
    : NAMED_WINDOWS[rateLimitType];
  if (overageDisabledReason === "out_of_credits" && !resetsAt) return { kind: "credits" };
  return { ...(named ?? { kind: "other" }), resetsAt: resetsAt ? resetsAt * 1000 : undefined };
}

/** The limit that the message on screen names. Nothing for a slowdown, which arrives as the same kind of error. */
export function refusalFromMessage(message: string): Refusal | undefined {
  if (!/^You['’]ve (hit|reached) your |^You['’]re out of /.test(message)) return undefined;
  if (/your (5-hour|session) limit/.test(message)) return { kind: "five_hour" };
  if (/your weekly limit/.test(message)) return { kind: "weekly" };
  const model = /your ([A-Z][\w .]*?) limit/.exec(message)?.[1];
  return model ? { kind: "model", model } : { kind: "other" };
}

export function isSlowdown(message: string): boolean {
  return message.includes("not your usage limit");
}

/** The client gave up waiting for another process's renewal, which says nothing about the login. */
export function isRenewalClash(message: string): boolean {
  return message.includes("another Claude Code process is refreshing");
}

/** The client will not send a conversation under another account than the one that began it. */
export function isWrongAccount(message: string): boolean {
  return message.includes("belongs to another account");
}

export const DECLINED_ADVICE =
  "Claude Code will not continue this conversation on another account. To go on in a fresh one, type: /handoff plain";
