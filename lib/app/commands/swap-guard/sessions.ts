// Three verbs that print what overclaude's did, for the scripts and skills that read them.
import { type Account, accountName, resolveAccount } from "../../../accounts/logins/account.ts";
import { ACCOUNT_ARGUMENT, reconcile } from "../../../accounts/logins/reconcile.ts";
import { readRoster } from "../../../accounts/logins/roster.ts";
import { allSessions, busySessions, enclosingSession, sessionJson } from "../../../accounts/logins/sessions.ts";
import { deadLoginError } from "../../../accounts/logins/switch.ts";
import { rawSessionEntry } from "../../../clients/claude/sessions.ts";
import { defineCommand } from "../../../core/command.ts";
import type { Context } from "../../../core/context.ts";
import { describeError } from "../../../core/errors.ts";
import { formatJson } from "../../../core/json.ts";
import { plural } from "../../../core/text.ts";

const ALWAYS_JSON = { json: { type: "boolean", description: "Print JSON, as it does anyway" } } as const;

export const whoami = defineCommand({
  summary: "Print the Claude Code session that this command runs in, as JSON",
  examples: ["swap-guard whoami"],
  args: ALWAYS_JSON,
  async run(ctx) {
    const session = await enclosingSession(ctx);
    const entry = session && rawSessionEntry(session.profile, session.pid);
    await ctx.print(formatJson(entry ?? { error: "not-in-session" }));
    return entry ? 0 : 1;
  },
});

export const sessions = defineCommand({
  summary: "Print the other running sessions, as JSON",
  examples: ["swap-guard sessions"],
  args: ALWAYS_JSON,
  async run(ctx) {
    const own = await enclosingSession(ctx);
    const others = allSessions(ctx, readRoster(ctx)).filter(({ pid }) => pid !== own?.pid);
    await ctx.print(formatJson(others.map(sessionJson)));
  },
});

export const preflight = defineCommand({
  summary: "Say whether a switch to an account can go ahead, as JSON",
  examples: ["swap-guard preflight personal"],
  args: { ...ACCOUNT_ARGUMENT, ...ALWAYS_JSON },
  async run(ctx, { args }) {
    const { accounts } = await reconcile(ctx);
    const verdict = await Promise.try(() => resolveAccount(accounts, args.account)).then(
      (account) => judge(ctx, account),
      (error) => ({ verdict: "unknown-target", target: null, busy: [], detail: describeError(error) }),
    );
    await ctx.print(formatJson(verdict));
  },
});

async function judge(ctx: Context, account: Account): Promise<object> {
  const target = { number: account.number, email: account.email };
  const dead = deadLoginError(account, ctx.now());
  if (dead) return { verdict: "relogin-required", target, busy: [], detail: describeError(dead) };
  const busy = busySessions(ctx, (await enclosingSession(ctx))?.sessionId).map(sessionJson);
  if (busy.length > 0)
    return { verdict: "busy", target, busy, detail: `${plural(busy.length, "session")} in mid-task.` };
  return { verdict: "ok", target, busy, detail: `Nothing stands in the way of ${accountName(account)}.` };
}
