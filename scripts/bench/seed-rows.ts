// Run inside a throwaway home: gives the statusline its rows for Codex and the fleet.

import { recordTurn } from "../../lib/accounts/codex/refresh.ts";
import { primaryAccount } from "../../lib/clients/codex/homes.ts";
import { PLAN_BUCKET } from "../../lib/clients/codex/limits.ts";
import { runMain } from "../../lib/core/context.ts";
import { makePrivateFolder } from "../../lib/core/files.ts";
import { HOUR } from "../../lib/core/time.ts";
import { writeTally } from "../../lib/features/fleet/tally.ts";

await runMain(async (ctx) => {
  if (ctx.env.USER !== "bench") throw new Error("This writes made-up figures into its home. Run: bun run bench");
  const now = ctx.now();
  const account = primaryAccount(ctx);
  makePrivateFolder(account.home);
  const windows = [300, 10_080].map((minutes) => ({ percent: 20, minutes, resetsAt: now + 2 * HOUR }));
  recordTurn(ctx, account, { bucket: { id: PLAN_BUCKET, windows, readAt: now } });
  writeTally(ctx, { at: now, machines: 3, answering: 3, sessions: 5 });
  return 0;
});
