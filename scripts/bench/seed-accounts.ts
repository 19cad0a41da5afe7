// Run by makeHome inside a throwaway home: registers made-up accounts, each as if it had just been probed.

import { addCurrentLogin } from "../../lib/accounts/logins/add.ts";
import { updateUsage } from "../../lib/accounts/usage/record.ts";
import { withProbeReading } from "../../lib/accounts/usage/usage.ts";
import { recordStart } from "../../lib/app/tasks/run.ts";
import { STATUSLINE_TASKS } from "../../lib/app/tasks/statusline.ts";
import { updateGlobalConfig, withIdentity } from "../../lib/clients/claude/global-config.ts";
import { defaultProfile } from "../../lib/clients/claude/profile.ts";
import { writeStore } from "../../lib/clients/claude/store.ts";
import { type Context, runMain } from "../../lib/core/context.ts";
import { DAY, HOUR } from "../../lib/core/time.ts";
import { writeWeek } from "../../lib/features/spend/summary.ts";

async function signIn(ctx: Context, number: number): Promise<void> {
  const owner = { accountUuid: crypto.randomUUID(), organizationUuid: crypto.randomUUID() };
  const claudeAiOauth = {
    ...owner,
    accessToken: `made-up-access-${number}`,
    refreshToken: `made-up-refresh-${number}`,
    expiresAt: ctx.now() + 8 * HOUR,
    refreshTokenExpiresAt: ctx.now() + 25 * DAY,
    subscriptionType: "max",
    rateLimitTier: "default_claude_max_20x",
  };
  await writeStore(ctx, defaultProfile(ctx), { claudeAiOauth });
  const identity = { ...owner, emailAddress: `acct${number}@example.com` };
  updateGlobalConfig(defaultProfile(ctx), (config) => withIdentity(config, identity));
}

function recordUsage(ctx: Context, id: string, number: number): void {
  const now = ctx.now();
  const resetsAt = now + DAY + number * 4 * HOUR;
  const limits = [
    { kind: "five_hour" as const, percent: (number * 23) % 90, resetsAt: now + 2 * HOUR },
    { kind: "weekly" as const, percent: (number * 57) % 90, resetsAt },
    { kind: "model" as const, model: "Fable", percent: (number * 73) % 90, resetsAt },
  ];
  const probe = { startedAt: now, failures: 0, succeededAt: now };
  updateUsage(ctx, id, (usage) => ({ ...withProbeReading(usage, { limits }, now), probe }));
}

// As if each had just been refreshed, so that no refresh replaces the made-up figures.
function fillExtras(ctx: Context): void {
  writeWeek(ctx, { costUsd: 1800, isPartial: false, multiple: 19.2 });
  for (const { name } of STATUSLINE_TASKS) recordStart(ctx, "statusline", name);
}

await runMain(async (ctx, [count]) => {
  if (ctx.env.USER !== "bench") throw new Error("This overwrites the login of its home. Run: bun run bench");
  for (let number = Number(count); number >= 1; number--) {
    await signIn(ctx, number);
    const added = await addCurrentLogin(ctx, { alias: `acct${number}`, number });
    if (!added) throw new Error(`Could not register account ${number}.`);
    recordUsage(ctx, added.account.id, number);
  }
  fillExtras(ctx);
  return 0;
});
