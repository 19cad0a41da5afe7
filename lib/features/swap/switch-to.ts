import { type Account, accountHandle, accountName } from "../../accounts/logins/account.ts";
import { readRoster } from "../../accounts/logins/roster.ts";
import { busySessions, describeSessions } from "../../accounts/logins/sessions.ts";
import { deadLoginError, switchAccount } from "../../accounts/logins/switch.ts";
import { readMetered } from "../../accounts/usage/record.ts";
import { accountWarnings, sessionWarnings, shellWarnings } from "../../accounts/usage/warnings.ts";
import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { oneLine, plural } from "../../core/text.ts";
import { SECOND } from "../../core/time.ts";

export type SwitchOptions = { force?: boolean; sessionId?: string };

const SWITCH_WAIT = 20 * SECOND;

/** The user's own switch, with the text to show for it. */
export async function switchFromSession(ctx: Context, target: Account, options: SwitchOptions): Promise<string> {
  checkSwitchable(ctx, target, options);
  const request = { trigger: "manual", reason: "chosen with /swap", waitMs: SWITCH_WAIT } as const;
  const { switched, to = target } = await switchAccount(ctx, target, request);
  return [
    `${switched ? "Switched to" : "Already on"} ${accountName(to)}.`,
    ...accountWarnings(readMetered(ctx, to), ctx.now()),
    ...(switched ? sessionWarnings(ctx, to) : []),
    ...shellWarnings(ctx, readRoster(ctx)),
  ].join("\n");
}

/** Refuses a dead login, and unless forced, a switch under another session that is in mid-task. */
export function checkSwitchable(ctx: Context, target: Account, { force, sessionId }: SwitchOptions): void {
  const dead = deadLoginError(target, ctx.now());
  const handle = accountHandle(target);
  if (dead)
    throw target.kind === "login" ? new KitError(dead.type, dead.message, `Type: /swap relogin ${handle}`) : dead;
  const roster = readRoster(ctx);
  const busy = force || roster.live?.id === target.id ? [] : busySessions(ctx, sessionId);
  if (busy.length === 0) return;
  const lines = [
    `Not switched: ${plural(busy.length, "other session")} would change account in mid-task.`,
    describeSessions(ctx, roster, busy),
    `Wait, or type: /swap ${handle} force`,
  ];
  throw new KitError("SwitchError", lines.join("\n\n"));
}

/** Reads words that are at most one name and `force`, in either order. */
export function nameAndForce(words: string[], usage: string): { name?: string; force: boolean } {
  const names = words.filter((word) => word.toLowerCase() !== "force");
  if (names.length <= 1) return { name: names[0], force: names.length < words.length };
  const message = `"${oneLine(names.join(" "))}" is more than one name.`;
  throw new KitError("UsageError", message, `Type ${usage}, or /swap help for every word.`);
}
