import { isRenewing } from "../../clients/claude/locks.ts";
import { profileAt } from "../../clients/claude/profile.ts";
import type { Context } from "../../core/context.ts";
import { MINUTE } from "../../core/time.ts";
import { pollUntil } from "../../core/wait.ts";
import { endProcessGroup, isLeaderRunning } from "../../os/process-group.ts";
import type { Client } from "./job.ts";

/** Ends a run's client and whatever it has started. Any process may call it, also long after the client has gone. */
export async function stopClient(ctx: Context, { group, home }: Client): Promise<void> {
  // A client in mid-renewal holds the only copy of the account's next token.
  const isSafe = (): boolean => !isLeaderRunning(group) || !isRenewing(profileAt(home), ctx.now());
  await pollUntil(isSafe, MINUTE);
  await endProcessGroup(ctx, group);
}
