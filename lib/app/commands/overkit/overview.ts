// What `overkit` alone shows. It reads what is stored, and asks no server.
import { accountName, needsRelogin, reloginCommand, unregisteredNotice } from "../../../accounts/logins/account.ts";
import { reconcile } from "../../../accounts/logins/reconcile.ts";
import type { Roster } from "../../../accounts/logins/roster.ts";
import { allSessions } from "../../../accounts/logins/sessions.ts";
import { renderBoard } from "../../../accounts/usage/cards.ts";
import { readUsage, withUsage } from "../../../accounts/usage/record.ts";
import { terminalView } from "../../../accounts/usage/refresh.ts";
import { isCapped } from "../../../accounts/usage/usage.ts";
import { defineCommand } from "../../../core/command.ts";
import type { Context } from "../../../core/context.ts";
import { readSetting } from "../../../core/settings.ts";
import { plural, table } from "../../../core/text.ts";
import { countJobs, unreadJobs } from "../../../features/overnight/queue.ts";
import { NIGHTS_ENABLED } from "../../../features/overnight/settings.ts";
import { findRoom } from "../../../features/swap/room.ts";
import { isInstalled } from "../../../services/installer/manifest.ts";

type NextStep = [command: string, reason: string];

const ALWAYS: NextStep[] = [
  ["overkit list", "Check every account's limits"],
  ["overkit plan", "See whether your quota will last the week"],
  ["overkit --help", "See the other commands"],
];

export default defineCommand({
  summary: "Show where things stand, and what to do next",
  examples: ["overkit"],
  async run(ctx) {
    if (!isInstalled(ctx)) return await ctx.print("overkit is not installed. Run: overkit install");
    const roster = await reconcile(ctx);
    const { accounts, live, unregisteredEmail } = roster;
    const [{ queued, running }, unread] = [countJobs(ctx), unreadJobs(ctx).length];
    const sessions = plural(allSessions(ctx, roster).length, "open session");
    const steps = [...accountSteps(ctx, roster), ...queueSteps(ctx, queued, unread), ...ALWAYS];
    const paragraphs = [
      live && renderBoard(withUsage(ctx, [live]), terminalView(ctx, roster)),
      unregisteredEmail !== undefined && unregisteredNotice(unregisteredEmail),
      `${plural(accounts.length, "Claude account")}, ${sessions}, ${plural(queued + running, "job")} in the night queue.`,
      `Next:\n${table(steps.map(([command, reason]) => [`  ${command}`, reason]))}`,
    ];
    await ctx.print(paragraphs.filter(Boolean).join("\n\n"));
  },
});

function accountSteps(ctx: Context, { accounts, live }: Roster): NextStep[] {
  const steps = accounts
    .filter((account) => needsRelogin(account, ctx.now()))
    .map((account): NextStep => [reloginCommand(account), `${accountName(account)} has to sign in again`]);
  if (accounts.length < 2) steps.push(["overkit add --login --alias personal", "Sign in to another account"]);
  else if (!live) steps.push(["overkit switch <account>", "No account is live"]);
  else if (isCapped(readUsage(ctx, live.id), { now: ctx.now() }) && findRoom(ctx, live, undefined).account)
    steps.push(["overkit switch best", `${accountName(live)} is at a limit`]);
  return steps;
}

function queueSteps(ctx: Context, queued: number, unread: number): NextStep[] {
  const steps: NextStep[] = [];
  if (unread > 0) steps.push(["overkit queue review", `Go through ${plural(unread, "finished job")}`]);
  if (queued > 0 && !readSetting(ctx, NIGHTS_ENABLED))
    steps.push(["overkit queue install", "Have the queued jobs start by themselves"]);
  return steps;
}
