// The service's JSON bodies and limit headers, in the shapes that Claude Code 2.1.358 accepts.
import { type Account, isExhausted, type Limit } from "./account.ts";
import type { Grant } from "./tokens.ts";

export const CREATED_AT = "2025-01-01T00:00:00Z";

const CLAIMS: Record<Limit, string> = {
  fiveHour: "five_hour",
  week: "seven_day",
  Fable: "seven_day_overage_included",
  Opus: "seven_day_opus",
  Sonnet: "seven_day_sonnet",
};
const HEADER_WINDOWS = { "5h": "fiveHour", "7d": "week", "7d_oi": "Fable" } as const;

export function apiError(status: number, type: string, message: string): Response {
  return Response.json({ type: "error", error: { type, message } }, { status });
}

export function tokenBody({ account, ...grant }: Grant): object {
  const secondsUntil = (time: number): number => Math.round((time - Date.now()) / 1000);
  return {
    token_type: "Bearer",
    access_token: grant.accessToken,
    refresh_token: grant.refreshToken,
    expires_in: secondsUntil(grant.expiresAt),
    refresh_token_expires_in: secondsUntil(grant.endsAt),
    scope: grant.scopes.join(" "),
    account: { uuid: account.accountUuid, email_address: account.email },
    organization: { uuid: account.organizationUuid, name: account.organizationName },
  };
}

export function profileBody(account: Account): object {
  return {
    account: {
      uuid: account.accountUuid,
      email: account.email,
      full_name: account.name,
      display_name: account.name,
      has_claude_max: account.plan.subscriptionType === "max",
      has_claude_pro: account.plan.subscriptionType === "pro",
      created_at: CREATED_AT,
    },
    organization: {
      uuid: account.organizationUuid,
      name: account.organizationName,
      organization_type: `claude_${account.plan.subscriptionType}`,
      billing_type: "stripe_subscription",
      rate_limit_tier: account.plan.rateLimitTier,
      seat_tier: null,
      has_extra_usage_enabled: account.extraUsage !== undefined,
      subscription_status: "active",
      subscription_created_at: CREATED_AT,
    },
  };
}

export function rolesBody(account: Account): object {
  return { organization_role: "admin", workspace_role: null, organization_name: account.organizationName };
}

export function usageBody(account: Account): object {
  const window = (limit: Limit): { utilization: number; resets_at: string | null } => {
    const meter = account.openMeter(limit);
    const resetsAt = meter ? new Date(meter.resetsAt).toISOString().replace("Z", "000+00:00") : null;
    return { utilization: Math.floor(meter?.percent ?? 0), resets_at: resetsAt };
  };
  const limits = (Object.keys(account.meters) as Limit[]).map((limit) => {
    const { utilization: percent, resets_at } = window(limit);
    const kind = limit === "fiveHour" ? "session" : limit === "week" ? "weekly_all" : "weekly_scoped";
    const scope = kind === "weekly_scoped" ? { model: { id: null, display_name: limit }, surface: null } : null;
    const group = kind === "session" ? "session" : "weekly";
    const isFull = percent >= 100;
    return { kind, group, percent, severity: isFull ? "critical" : "normal", resets_at, scope, is_active: isFull };
  });
  const { used = null, limit = null } = account.extraUsage ?? {};
  return {
    five_hour: account.meters.fiveHour ? window("fiveHour") : null,
    seven_day: window("week"),
    seven_day_opus: account.meters.Opus ? window("Opus") : null,
    seven_day_sonnet: account.meters.Sonnet ? window("Sonnet") : null,
    extra_usage: {
      is_enabled: used !== null,
      monthly_limit: limit,
      used_credits: used,
      utilization: used !== null && limit ? (100 * used) / limit : null,
      currency: "USD",
      decimal_places: 2,
    },
    limits,
  };
}

/** The headers of a reply or of a refusal. The claim is what makes a 429 a cap and not a slowdown. */
export function limitHeaders(account: Account, exhausted: Limit | undefined): Record<string, string> {
  const seconds = (limit: Limit): number =>
    Math.ceil(((account.openMeter(limit) ?? account.openMeter("week"))?.resetsAt ?? Date.now()) / 1000);
  const claimed = exhausted ?? (account.meters.fiveHour ? "fiveHour" : "week");
  const fields: Record<string, string | number> = {
    status: exhausted ? "rejected" : "allowed",
    "representative-claim": CLAIMS[claimed],
    reset: seconds(claimed),
    "overage-status": account.hasCredits ? "allowed" : "rejected",
  };
  if (!account.hasCredits) {
    fields["overage-disabled-reason"] = account.extraUsage ? "out_of_credits" : "org_level_disabled";
  }
  for (const [name, limit] of Object.entries(HEADER_WINDOWS)) {
    const meter = account.openMeter(limit);
    if (!meter) continue;
    fields[`${name}-status`] = exhausted && isExhausted(meter) ? "rejected" : "allowed";
    fields[`${name}-utilization`] = Math.floor(meter.percent) / 100;
    fields[`${name}-reset`] = seconds(limit);
  }
  const limits = Object.entries(fields).map(([name, value]) => [`anthropic-ratelimit-unified-${name}`, String(value)]);
  return { ...Object.fromEntries(limits), "anthropic-organization-id": account.organizationUuid };
}
