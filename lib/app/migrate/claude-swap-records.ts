// Copies claude-swap 0.26's settings, mappings, usage and switch history. Its files stay as they are.
import { join } from "node:path";
import * as v from "valibot";
import type { Account } from "../../accounts/logins/account.ts";
import { accountRef, logMove, readMoves } from "../../accounts/logins/moves.ts";
import { markRejected, readRoster } from "../../accounts/logins/roster.ts";
import { inTransaction } from "../../accounts/logins/state.ts";
import { updateUsage } from "../../accounts/usage/record.ts";
import { failuresToWait } from "../../accounts/usage/refresh.ts";
import { type Usage, withProbeReading } from "../../accounts/usage/usage.ts";
import type { Limit } from "../../clients/claude/limits.ts";
import type { Context } from "../../core/context.ts";
import { listFolder, readText } from "../../core/files.ts";
import { lenient, maybeNumber, maybeText, parseJson } from "../../core/json.ts";
import { linesWith } from "../../core/lines.ts";
import { HOUR, SECOND } from "../../core/time.ts";
import { assign } from "../../features/projects/assign.ts";
import { folderKey, readMappings, writeMapping } from "../../features/projects/mappings.ts";
import { SETTINGS } from "../settings/table.ts";
import { type ClaudeSwapEntry, isSameAccount } from "./claude-swap-entry.ts";
import { asFingerprint } from "./claude-swap-store.ts";
import { copySetting } from "./steps.ts";

export type MovedAccount = { entry: ClaudeSwapEntry; account: Account };

const REASON = "by claude-swap";
const LOG_LINE =
  /^(\d{4}-\d\d-\d\d) ([\d:]{8}),(\d{3}) - INFO - (?:Switched from account (\d+) to (\d+)|Added account (\d+)[^:]*: (\S+))/;

const WINDOW = { pct: v.number(), resets_at: maybeText };
const UsageRow = v.object({
  email: v.string(),
  organizationUuid: maybeText,
  fetchedAt: maybeNumber,
  backoffUntil: maybeNumber,
  last429At: maybeNumber,
  struckFingerprint: maybeText,
  lastGood: lenient(
    v.object({
      five_hour: lenient(v.object(WINDOW)),
      seven_day: lenient(v.object(WINDOW)),
      scoped: lenient(v.array(v.object({ name: v.string(), ...WINDOW }))),
      spend: lenient(v.object({ used: maybeNumber, limit: maybeNumber, currency: v.string() })),
    }),
  ),
});
const UsageCache = v.object({ accounts: v.record(v.string(), lenient(UsageRow)) });
const AutoState = v.object({ quarantine: v.record(v.string(), v.object({ refreshTokenFingerprint: maybeText })) });
const Mappings = v.object({
  schemaVersion: v.literal(1),
  mappings: v.record(
    v.pipe(v.string(), v.startsWith("/")),
    v.object({ email: v.string(), organizationUuid: v.nullish(v.string(), "") }),
  ),
});
const Settings = v.object({ autoswitch: v.record(v.string(), v.unknown()) });

/** Returns a sentence for whatever could not be taken. */
export async function takeRecords(ctx: Context, root: string, moved: MovedAccount[]): Promise<string[]> {
  takeUsage(ctx, root, moved);
  takeHistory(ctx, root, moved);
  const messages = takeMappings(ctx, join(root, "mappings.json"));
  const { autoswitch = {} } = parseJson(Settings, readText(join(root, "settings.json"))) ?? {};
  for (const [name, value] of Object.entries(autoswitch)) {
    const setting = SETTINGS.find(({ key }) => key === `autoswitch.${name}`);
    if (setting) messages.push(...(await copySetting(ctx, setting, value)));
  }
  return messages;
}

/** A folder that is already mapped keeps its account. One whose account is unknown starts no session until mapped. */
export function takeMappings(ctx: Context, path: string): string[] {
  const json = readText(path);
  if (json === undefined) return [];
  const theirs = parseJson(Mappings, json)?.mappings;
  if (!theirs)
    return [`${path} is not a list of mappings that overkit can read. Map your folders again with: cswap map`];
  return inTransaction(ctx, () => {
    const { accounts } = readRoster(ctx);
    const ours = readMappings(ctx);
    return Object.entries(theirs).flatMap(([folder, { email, organizationUuid }]) => {
      const key = folderKey(ctx, folder);
      if (ours[key]?.account.id) return [];
      const owner = accounts.find(
        (one) => one.email.toLowerCase() === email.toLowerCase() && one.organizationUuid === organizationUuid,
      );
      if (owner) assign(ctx, { key }, owner, "fixed", { trigger: "manual", reason: "imported from claude-swap" });
      else writeMapping(ctx, key, { mode: "fixed", account: { id: "", number: 0, email }, pool: "", since: ctx.now() });
      return owner ? [] : [`${key} is mapped to ${email}, which is not registered. Choose an account with: cswap map`];
    });
  });
}

function takeUsage(ctx: Context, root: string, moved: MovedAccount[]): void {
  const rows = parseJson(UsageCache, readText(join(root, "cache/usage.json")))?.accounts;
  const quarantine = parseJson(AutoState, readText(join(root, "autoswitch_state.json")))?.quarantine;
  for (const { entry, account } of moved) {
    const row = rows?.[entry.number];
    const dead = [row?.struckFingerprint, quarantine?.[entry.number]?.refreshTokenFingerprint].map(asFingerprint);
    if (account.login.fingerprint && dead.includes(account.login.fingerprint)) markRejected(ctx, account);
    if (!row || account.kind !== "login" || !isSameAccount(entry, row.email, row.organizationUuid)) continue;
    updateUsage(ctx, account.id, (usage) => (usage.probe ? usage : withRow(usage, row, ctx.now())));
  }
}

// The server limits usage requests by account, not by program, so claude-swap's back-off is carried over.
function withRow(usage: Usage, row: v.InferOutput<typeof UsageRow>, now: number): Usage {
  const { five_hour, seven_day, scoped = [], spend } = row.lastGood ?? {};
  const limit = (kind: Limit["kind"], window?: { pct: number; resets_at?: string; name?: string }): Limit[] =>
    window
      ? [{ kind, model: window.name, percent: window.pct, resetsAt: Date.parse(window.resets_at ?? "") || undefined }]
      : [];
  const limits = [
    ...limit("five_hour", five_hour),
    ...limit("weekly", seven_day),
    ...scoped.flatMap((one) => limit("model", one)),
  ];
  const readAt = Math.min(now, (row.fetchedAt ?? 0) * SECOND);
  const wait = (row.backoffUntil ?? 0) * SECOND - now;
  const failures = Math.max(failuresToWait(wait), now - (row.last429At ?? 0) * SECOND < HOUR ? 2 : 0);
  const probe = { startedAt: failures > 0 ? now : readAt, failures, succeededAt: readAt };
  return { ...withProbeReading(usage, { limits, extra: spend && { enabled: true, ...spend } }, readAt), probe };
}

function takeHistory(ctx: Context, root: string, moved: MovedAccount[]): void {
  const holders = new Map(moved.map(({ entry, account }) => [String(entry.number), account]));
  const taken = new Set(readMoves(ctx).flatMap(({ at, reason }) => (reason === REASON ? [at] : [])));
  // The log is rotated to .1, .2 and so on, so the oldest sorts last.
  const logs = listFolder(root).filter((name) => /^claude-swap\.log(\.\d)?$/.test(name));
  const oldestFirst = logs.sort().reverse();
  const lines = oldestFirst.flatMap((name) => [...linesWith(join(root, name), [" account "])]);
  inTransaction(ctx, () => {
    for (const line of lines) {
      const [, day, time, ms, from = "", to, added, email] = LOG_LINE.exec(line) ?? [];
      // A slot's number is used again, so an old line may mean an account that has since moved or gone.
      if (added && holders.get(added)?.email !== email) holders.delete(added);
      const match = added && !holders.has(added) && moved.find(({ entry }) => entry.email === email);
      if (added && match) holders.set(added, match.account);
      const at = Date.parse(`${day}T${time}.${ms}`);
      if (!to || Number.isNaN(at) || taken.has(at)) continue;
      logMove(ctx, {
        at,
        from: accountRef(holders.get(from)),
        to: accountRef(holders.get(to)),
        trigger: "manual",
        reason: REASON,
      });
    }
  });
}
