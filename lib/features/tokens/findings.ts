import type { Context } from "../../core/context.ts";
import { DAY, formatAge, formatDate } from "../../core/time.ts";
import { renewCommand, storedTokens } from "./store.ts";

const WARNING_PERIOD = 30 * DAY;

/** The tokens that have expired or soon will. No vault is opened. */
export function tokenFindings(ctx: Context): { problem: string; fix: string }[] {
  const now = ctx.now();
  return storedTokens(ctx)
    .filter(({ expiresAt }) => expiresAt - now <= WARNING_PERIOD)
    .map((token) => {
      const { name, expiresAt } = token;
      const end = expiresAt > now ? `expires in ${formatAge(expiresAt - now)}` : `expired on ${formatDate(expiresAt)}`;
      return { problem: `The long-lived token of ${name} ${end}.`, fix: renewCommand(token) };
    });
}
