// Which Codex account a word, or the marker, means.
import {
  activeName,
  type CodexHome,
  callerAccount,
  codexHomes,
  PRIMARY,
  primaryAccount,
} from "../../clients/codex/homes.ts";
import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { oneLine, shellQuote } from "../../core/text.ts";
import { isCapped, isSignedIn, readMeter } from "./meter.ts";

export const ACCOUNT_ARGUMENT = {
  account: { type: "positional", required: true, description: "Its name or email, or the start of either" },
} as const;

export function namedAccount(ctx: Context, typed: string): CodexHome {
  const accounts = [primaryAccount(ctx), ...codexHomes(ctx).filter(({ name }) => name !== PRIMARY)];
  const word = typed.trim().toLowerCase();
  const spellings = (account: CodexHome): string[] => {
    const { login } = readMeter(ctx, account);
    return [account.name, (login?.state === "ok" && login.email) || ""].map((text) => text.toLowerCase());
  };
  const tests = [
    (account: CodexHome) => account.name === typed,
    (account: CodexHome) => spellings(account).includes(word),
    (account: CodexHome) => spellings(account).some((text) => text.startsWith(word)),
  ];
  const matches = (word && tests.map((test) => accounts.filter(test)).find((found) => found.length > 0)) || [];
  if (matches[0] && matches.length === 1) return matches[0];
  const names = (some: CodexHome[]): string => oneLine(some.map(({ name }) => name).join(", "));
  if (matches.length > 1) {
    throw new KitError("ValidationError", `"${oneLine(typed)}" fits several Codex accounts: ${names(matches)}.`);
  }
  const fix = `Choose from: ${names(accounts)}. To add one: codex-swap add <name>`;
  throw new KitError("AccountNotFoundError", `There is no Codex account "${oneLine(typed)}".`, fix);
}

/** The account that a new Codex runs on. A CODEX_HOME that names one outranks the marker, as a sign-in may rely on it. */
export function nextAccount(ctx: Context): CodexHome {
  const caller = callerAccount(ctx);
  const name = activeName(ctx);
  if (caller.name !== PRIMARY || name === PRIMARY) return caller;
  const active = codexHomes(ctx).find((account) => account.name === name);
  if (active) return active;
  const message = `The active Codex account, "${oneLine(name)}", no longer exists.`;
  throw new KitError("AccountNotFoundError", message, "Choose another, such as: codex-swap use primary");
}

/** The accounts that are signed in and not known to be at a limit. */
export function codexAccountsWithRoom(ctx: Context): CodexHome[] {
  return codexHomes(ctx).filter((account) => {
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

export function useCommand({ name }: CodexHome): string {
  return `codex-swap use ${shellQuote(oneLine(name))}`;
}

// A browser that remembers one sign-in gives it to the next home too.

/** A warning, if another of these homes is known to be signed in to the same ChatGPT account. */
export function describeTwin(ctx: Context, account: CodexHome, among: CodexHome[]): string | undefined {
  const { login } = readMeter(ctx, account);
  if (login?.state !== "ok" || !login.email) return undefined;
  const twin = among.find((other) => other.home !== account.home && Bun.deepEquals(readMeter(ctx, other).login, login));
  if (!twin) return undefined;
  const name = oneLine(account.name);
  const fix = `If you meant another, change account in the browser and run: codex-swap login ${shellQuote(name)}`;
  return `⚠ ${name} is the same account as ${oneLine(twin.name)}, with the same limits. ${fix}`;
}
