// A browser that remembers one sign-in gives it to the next home too.
import type { CodexAccount } from "../../clients/codex/homes.ts";
import type { Context } from "../../core/context.ts";
import { oneLine, shellQuote } from "../../core/text.ts";
import { readMeter } from "./meter.ts";

/** A warning, if another of these homes is known to be signed in to the same ChatGPT account. */
export function describeTwin(ctx: Context, account: CodexAccount, among: CodexAccount[]): string | undefined {
  const { login } = readMeter(ctx, account);
  if (login?.state !== "ok" || !login.email) return undefined;
  const twin = among.find((other) => other.home !== account.home && Bun.deepEquals(readMeter(ctx, other).login, login));
  if (!twin) return undefined;
  const name = oneLine(account.name);
  const fix = `If you meant another, change account in the browser and run: codex-swap login ${shellQuote(name)}`;
  return `⚠ ${name} is the same account as ${oneLine(twin.name)}, with the same limits. ${fix}`;
}
