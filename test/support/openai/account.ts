import { DAY, HOUR, MINUTE, SECOND } from "../../../lib/core/time.ts";

export type Window = { percent: number; minutes: number; resetsAt: number };

/** A made-up ChatGPT account. */
export class OpenAiAccount {
  /** In the service's order: primary, then secondary. */
  windows: Window[] = [window(12, 5 * HOUR), window(34, 7 * DAY)];
  /** Further limits, by the name of the model that they are for. */
  modelLimits: Record<string, Window[]> = {};
  /** When each saved reset expires. */
  savedResets: number[] = [];
  isRevoked = false;
  /** With credits, work past a limit is served. */
  hasCredits = false;

  constructor(readonly name: string) {}

  get isCapped(): boolean {
    return !this.hasCredits && this.windows.some(({ percent }) => percent >= 100);
  }

  /** What a sign-in or a renewal hands out. Codex reads the claims and checks no signature. */
  tokens(): { id_token: string; access_token: string; refresh_token: string } {
    const claims = {
      email: `${this.name}@example.com`,
      exp: Math.round((Date.now() + 10 * DAY) / SECOND),
      jti: crypto.randomUUID(),
      "https://api.openai.com/auth": {
        chatgpt_plan_type: "plus",
        chatgpt_account_id: this.name,
        chatgpt_user_id: `user-${this.name}`,
      },
    };
    const parts = [{ alg: "none" }, claims, "made up"].map((part) => Buffer.from(JSON.stringify(part)));
    const token = parts.map((part) => part.toString("base64url")).join(".");
    return { id_token: token, access_token: token, refresh_token: `${this.name}.${crypto.randomUUID()}` };
  }

  limitHeaders(): Record<string, string> {
    const entries = this.windows.flatMap(({ percent, minutes, resetsAt }, index) => {
      const prefix = `x-codex-${index === 0 ? "primary" : "secondary"}`;
      return [
        [`${prefix}-used-percent`, String(percent)],
        [`${prefix}-window-minutes`, String(minutes)],
        [`${prefix}-reset-at`, String(Math.round(resetsAt / SECOND))],
      ];
    });
    const credits = { "x-codex-credits-has-credits": "true", "x-codex-credits-unlimited": "false" };
    return { ...Object.fromEntries(entries), ...(this.hasCredits && credits) };
  }

  usage(): object {
    return {
      user_id: `user-${this.name}`,
      account_id: this.name,
      plan_type: "plus",
      rate_limit: rateLimit(this.windows),
      rate_limit_reset_credits: { available_count: this.savedResets.length },
      additional_rate_limits: Object.entries(this.modelLimits).map(([name, windows]) => ({
        limit_name: name,
        metered_feature: `codex_${name.toLowerCase()}`,
        rate_limit: rateLimit(windows),
      })),
    };
  }

  resetCredits(): object {
    const credits = this.savedResets.map((expiresAt, index) => ({
      id: `reset-${index}`,
      reset_type: "codex_rate_limits",
      status: "available",
      granted_at: new Date(expiresAt - 30 * DAY).toISOString(),
      expires_at: new Date(expiresAt).toISOString(),
    }));
    return { credits, available_count: credits.length };
  }

  workspaces(): object {
    const routing = { workspace_backend_origin: "NO_CONSTRAINT", account_routing_override: "NO_CONSTRAINT" };
    const accounts = [{ id: this.name, name: null, structure: "personal", plan_type: "plus", ...routing }];
    return { accounts, account_ordering: [this.name], default_account_id: this.name };
  }
}

/** A window of this length that is half over. */
export function window(percent: number, lengthMs: number): Window {
  return { percent, minutes: lengthMs / MINUTE, resetsAt: Date.now() + lengthMs / 2 };
}

export function accountNameIn(token: string): string | undefined {
  const claims = Buffer.from(token.split(".")[1] ?? "", "base64url").toString();
  return /"chatgpt_account_id":"([^"]*)"/.exec(claims)?.[1];
}

function rateLimit(windows: Window[]): object {
  const [primary = null, secondary = null] = windows.map(({ percent, minutes, resetsAt }) => ({
    used_percent: percent,
    limit_window_seconds: minutes * 60,
    reset_after_seconds: Math.round((resetsAt - Date.now()) / SECOND),
    reset_at: Math.round(resetsAt / SECOND),
  }));
  const isCapped = windows.some(({ percent }) => percent >= 100);
  return { allowed: !isCapped, limit_reached: isCapped, primary_window: primary, secondary_window: secondary };
}
