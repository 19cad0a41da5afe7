import { accountName } from "../../../accounts/logins/account.ts";
import type { Context } from "../../../core/context.ts";
import { readSetting } from "../../../core/settings.ts";
import { SECOND } from "../../../core/time.ts";
import { pollUntil } from "../../../core/wait.ts";
import { notify } from "../../../os/notify.ts";
import type { Trigger } from "./decide.ts";
import { readPolicy } from "./policy.ts";
import { AUTO_SWAP } from "./settings.ts";

// A session counts as busy until its Stop hooks have ended, and one of those may have started this check.
const SETTLING_TIME = 3 * SECOND;

const CAUSES: Record<Trigger, string> = {
  proactive: "was near a limit",
  "at-limit": "was at a limit",
  failover: "needs a new login",
  "consume-first": "can wait",
};

export default async function autoSwap(ctx: Context): Promise<void> {
  if (!readSetting(ctx, AUTO_SWAP)) return;
  const [{ check }, { busySessions }] = await Promise.all([
    import("./check.ts"),
    import("../../../accounts/logins/sessions.ts"),
  ]);
  await pollUntil(() => busySessions(ctx).length === 0, SETTLING_TIME);
  const { decision, from } = await check(ctx, readPolicy(ctx));
  if (decision.action !== "switch" || !from) return;
  const { to, trigger, reason } = decision;
  const body = `${accountName(from)} ${CAUSES[trigger]}. ${accountName(to)}: ${reason}.`;
  await notify(ctx, { title: `Switched to ${accountName(to)}`, body });
}
