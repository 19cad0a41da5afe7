import { activeName, type CodexAccount, codexAccounts } from "../../clients/codex/homes.ts";
import type { Context } from "../../core/context.ts";
import { oneLine, shellQuote } from "../../core/text.ts";
import { isCapped, isSignedIn, readMeter } from "./meter.ts";

/** The accounts that are signed in and not known to be at a limit. */
export function codexAccountsWithRoom(ctx: Context): CodexAccount[] {
  return codexAccounts(ctx).filter((account) => {
    const meter = readMeter(ctx, account);
    return isSignedIn(account, meter) && !isCapped(meter, ctx.now());
  });
}

/** For when no Claude account has room. Nothing unless Codex has. */
export function suggestCodex(ctx: Context): string | undefined {
  const open = codexAccountsWithRoom(ctx);
  if (!open[0]) return undefined;
  if (open.some(({ name }) => name === activeName(ctx))) return "To go on in Codex, type: /handoff codex";
  return `To go on in Codex, run \`${useCommand(open[0])}\` and type: /handoff codex`;
}

export function useCommand({ name }: CodexAccount): string {
  return `codex-swap use ${shellQuote(oneLine(name))}`;
}
