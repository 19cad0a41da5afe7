// The Codex accounts. The folders decide which exist, and the database keeps what is known of each.

import { existsSync } from "node:fs";
import { basename } from "node:path";
import * as v from "valibot";
import {
  activeName,
  type CodexHome,
  callerAccount,
  codexHomes,
  loginFile,
  PRIMARY,
  primaryAccount,
} from "../../clients/codex/homes.ts";
import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { fileStamp } from "../../core/files.ts";
import { lenient, maybeFlag, maybeNumber, maybeText } from "../../core/json.ts";
import { deleteNote, readNote } from "../../core/notes.ts";
import { cachedRead } from "../../core/read-cache.ts";
import { RecordTable } from "../../core/records.ts";
import { oneLine, shellQuote } from "../../core/text.ts";
import {
  type Account,
  AccountSchema,
  accountName,
  loginState,
  reloginCommand,
  resolveAccount,
} from "../logins/account.ts";
import { inTransaction, STATE } from "../logins/state.ts";
import { addReading, WEEKLY } from "../usage/readings.ts";
import { deleteUsage, updateUsage, withUsage } from "../usage/record.ts";
import { isCapped, NO_USAGE } from "../usage/usage.ts";
import { withBuckets, withLogin } from "./readings.ts";

export type CodexAccount = Account & CodexHome;

// A table of their own keeps Codex accounts out of the roster, from which Claude's logins are moved and routed.
const CODEX_ACCOUNTS = new RecordTable(STATE, "codex_accounts", AccountSchema);
// The id is made from the home, because CODEX_HOME can give the name "primary" to another folder.
const ID_PREFIX = "codex:";

export const ACCOUNT_ARGUMENT = {
  account: { type: "positional", required: true, description: "Its name or email, or the start of either" },
} as const;

/** The primary account, if Codex has ever run there, and then the others by name. */
export function codexAccounts(ctx: Context): CodexAccount[] {
  return codexHomes(ctx).map((home) => codexAccountAt(ctx, home));
}

export function codexAccountAt(ctx: Context, home: CodexHome): CodexAccount {
  const blank = blankAccount(home);
  const stored =
    cachedRead(ctx, STATE.name, "codex-accounts", () => CODEX_ACCOUNTS.select(ctx)).find(({ id }) => id === blank.id) ??
    importOldNotes(ctx, blank) ??
    blank;
  const account = { ...stored, name: home.name, alias: home.name };
  // What a probe found of a login holds only until the login file changes. After that, the file's presence decides.
  if (stored.login.fingerprint === fileStamp(loginFile(home))) return account;
  return { ...account, login: { ...stored.login, ...blank.login, fingerprint: undefined }, rejected: undefined };
}

/** Nothing if this is the id of a Claude account, or of a home that has been deleted. */
export function codexAccountById(ctx: Context, id: string): CodexAccount | undefined {
  const home = id.slice(ID_PREFIX.length);
  return id.startsWith(ID_PREFIX) && existsSync(home) ? codexAccountAt(ctx, { name: basename(home), home }) : undefined;
}

export function saveCodexAccount(ctx: Context, account: Account): void {
  CODEX_ACCOUNTS.put(ctx, { id: account.id }, account);
}

/** After a sign-in or a removal: drops all that is known of the old login, and ignores its rollouts from now on. */
export function forgetCodexLogin(ctx: Context, home: CodexHome): void {
  const account = {
    ...blankAccount(home),
    addedAt: ctx.now(),
    reservedPercent: codexAccountAt(ctx, home).reservedPercent,
  };
  saveCodexAccount(ctx, account);
  deleteUsage(ctx, account.id);
}

/** For when another account's rollouts are copied into this home: the limits in them are not this account's. */
export function ignoreEarlierTurns(ctx: Context, home: CodexHome): void {
  saveCodexAccount(ctx, { ...codexAccountAt(ctx, home), addedAt: ctx.now() });
}

export function namedCodexAccount(ctx: Context, typed: string): CodexAccount {
  const homes = [primaryAccount(ctx), ...codexHomes(ctx).filter(({ name }) => name !== PRIMARY)];
  return resolveAccount(
    homes.map((home) => codexAccountAt(ctx, home)),
    typed,
  );
}

/** The account that a new Codex runs on. A CODEX_HOME that names one outranks the marker, as a sign-in may rely on it. */
export function activeAccount(ctx: Context): CodexHome {
  const caller = callerAccount(ctx);
  const name = activeName(ctx);
  if (caller.name !== PRIMARY || name === PRIMARY) return caller;
  const active = codexHomes(ctx).find((account) => account.name === name);
  if (active) return active;
  const message = `The active Codex account, "${oneLine(name)}", no longer exists.`;
  throw new KitError("AccountNotFoundError", message, "Choose another, such as: codex-swap use primary");
}

/** The accounts that are signed in and not known to be at a limit. */
export function codexAccountsWithRoom(ctx: Context): CodexAccount[] {
  const now = ctx.now();
  return withUsage(ctx, codexAccounts(ctx))
    .filter(({ account, usage }) => loginState(account, now) === "ok" && !isCapped(usage, { now }))
    .map(({ account }) => account);
}

/** Advice for when no Claude account has room. Nothing unless a Codex account has. */
export function suggestCodex(ctx: Context): string | undefined {
  const open = codexAccountsWithRoom(ctx);
  if (!open[0]) return undefined;
  if (open.some(({ name }) => name === activeName(ctx))) return "To go on in Codex, type: /handoff codex";
  return `To go on in Codex, run \`${useCommand(open[0])}\` and type: /handoff codex`;
}

export function useCommand({ name }: CodexHome): string {
  return `codex-swap use ${shellQuote(oneLine(name))}`;
}

/** A warning if another of these is the same ChatGPT account, as happens when the browser remembers the last sign-in. */
export function describeDuplicate(account: Account, among: Account[]): string | undefined {
  const identity = ({ email, organizationName, login }: Account): string =>
    `${email} ${organizationName} ${login.subscription}`;
  const same = account.email && among.find((other) => other.id !== account.id && identity(other) === identity(account));
  if (!same) return undefined;
  const fix = `If you meant another, change account in the browser and run: ${reloginCommand(account)}`;
  return `⚠ ${accountName(account)} is the same account as ${accountName(same)}, with the same limits. ${fix}`;
}

function blankAccount(home: CodexHome): CodexAccount {
  return {
    name: home.name,
    home: home.home,
    id: ID_PREFIX + home.home,
    client: "codex",
    number: 0,
    kind: "login",
    email: "",
    organizationUuid: "",
    organizationName: "",
    adopted: false,
    disabled: false,
    addedAt: 0,
    login: { presence: existsSync(loginFile(home)) ? "present" : "missing" },
  };
}

// Version 0.1.0 kept each Codex account's identity, limits and weekly history in two notes, named after its home.
const windows = v.array(v.object({ minutes: maybeNumber, percent: v.number(), resetsAt: maybeNumber }));
const MeterNote = v.object({
  login: lenient(
    v.union([
      v.object({ state: v.picklist(["signed-out", "rejected"]) }),
      v.object({ state: v.literal("ok"), kind: v.string(), email: maybeText, plan: maybeText, workspace: maybeText }),
    ]),
  ),
  buckets: v.array(v.object({ id: v.string(), name: maybeText, windows, readAt: v.number() })),
  isRefused: maybeFlag,
  since: v.fallback(v.number(), 0),
  probe: lenient(v.object({ at: v.number(), stamp: v.string(), failures: v.number() })),
});
const WeekNote = v.object({ samples: v.array(v.object({ at: v.number(), percent: v.number() })) });

/** Moves the notes of an account that has no record yet into the database. */
function importOldNotes(ctx: Context, blank: CodexAccount): CodexAccount | undefined {
  const meter = v.safeParse(MeterNote, readNote(ctx, "codex-meter", blank.home));
  if (!meter.success) return undefined;
  const { login, buckets, isRefused, since, probe } = meter.output;
  const week = v.safeParse(WeekNote, readNote(ctx, "codex-week", blank.home));
  const account = { ...(probe ? withLogin(blank, login, probe.stamp) : blank), addedAt: since };
  inTransaction(ctx, () => {
    for (const sample of week.success ? week.output.samples : []) addReading(ctx, account.id, WEEKLY, sample);
    updateUsage(ctx, account.id, () => ({
      ...withBuckets(NO_USAGE, buckets, isRefused ? since : undefined),
      probe: probe && { startedAt: probe.at, failures: probe.failures, succeededAt: since },
    }));
    saveCodexAccount(ctx, account);
  });
  for (const topic of ["codex-meter", "codex-week"]) deleteNote(ctx, topic, blank.home);
  return account;
}
