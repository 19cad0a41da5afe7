import { codexAccounts, describeDuplicate } from "../../../accounts/codex/accounts.ts";
import { refreshCodexUsage } from "../../../accounts/codex/refresh.ts";
import { loginState } from "../../../accounts/logins/account.ts";
import { renderBoard } from "../../../accounts/usage/cards.ts";
import { type Metered, withUsage } from "../../../accounts/usage/record.ts";
import { currentWindows, isCapped, savedResetsOf, windowLabel } from "../../../accounts/usage/usage.ts";
import { activeName } from "../../../clients/codex/homes.ts";
import { defineCommand, JSON_FLAG } from "../../../core/command.ts";
import { formatJson } from "../../../core/json.ts";
import { screenOf } from "../../../core/text.ts";
import { isoSeconds } from "../../../core/time.ts";

export default defineCommand({
  summary: "Show each account's identity, login and limits",
  examples: ["codex-swap list", "codex-swap list --json --cached"],
  args: { ...JSON_FLAG, cached: { type: "boolean", description: "Show what is known, without asking Codex" } },
  async run(ctx, { args }) {
    if (!args.cached) await refreshCodexUsage(ctx, codexAccounts(ctx));
    const accounts = codexAccounts(ctx);
    const metered = withUsage(ctx, accounts);
    const active = activeName(ctx, accounts);
    const liveId = accounts.find(({ name }) => name === active)?.id;
    if (args.json) return await ctx.print(formatJson(metered.map((one) => accountJson(one, liveId, ctx.now()))));
    if (!accounts[0]) return await ctx.print("There is no Codex account yet. Add one: overkit codex add work --login");
    await ctx.print(renderBoard(metered, { ...screenOf(ctx), liveId }));
    const duplicates = accounts.flatMap((account, index) => describeDuplicate(account, accounts.slice(0, index)) ?? []);
    if (duplicates[0]) await ctx.notice(`\n${duplicates.join("\n")}`);
  },
});

// The first four fields are overcodex's.
function accountJson({ account, usage }: Metered, activeId: string | undefined, now: number): object {
  const { method, subscription, fingerprint } = account.login;
  const { count, firstExpiresAt } = savedResetsOf(usage, now);
  const state = loginState(account, now);
  const isConfirmed = state === "ok" ? method !== undefined : fingerprint !== undefined;
  return {
    name: account.alias,
    codexHome: account.home,
    active: account.id === activeId,
    loggedIn: state === "ok",
    login: isConfirmed ? state : "unknown",
    kind: method ?? null,
    email: account.email || null,
    plan: subscription ?? null,
    atLimit: isCapped(usage, { now }),
    savedResets: { count, firstExpiresAt: firstExpiresAt === undefined ? null : isoSeconds(firstExpiresAt) },
    windows: currentWindows(usage, now).map((window) => ({
      label: windowLabel(window),
      minutes: window.minutes || null,
      usedPercent: window.percent,
      resetsAt: window.resetsAt === undefined ? null : isoSeconds(window.resetsAt),
      readAt: isoSeconds(window.readAt),
    })),
  };
}
