// The changes to a project's mapping, each of which goes into the history.
import { type Account, accountName } from "../../accounts/logins/account.ts";
import { type AccountRef, accountRef, type Cause, logMove } from "../../accounts/logins/moves.ts";
import { accountOfProfile, readRoster } from "../../accounts/logins/roster.ts";
import { inTransaction } from "../../accounts/logins/state.ts";
import { poolOf } from "../../accounts/routing/pools.ts";
import { callerProfile } from "../../clients/claude/profile.ts";
import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { oneLine, shownPath } from "../../core/text.ts";
import type { Relaunch } from "../../services/launch/relaunch.ts";
import { isFolder, type Mapping, mappedFolder, readMappings, remotePattern, writeMapping } from "./mappings.ts";

export type Project = {
  key: string;
  /** What people call it, where the key is an id. */
  name?: string;
};

export function projectName(ctx: Context, { key, name }: Project): string {
  return oneLine(name ?? remotePattern(key) ?? shownPath(ctx, key));
}

export function mappingTo(account: Account, mode: Mapping["mode"], since: number): Mapping {
  const { id, number, email, alias } = account;
  return { mode, account: { id, number, email, alias }, pool: poolOf(account), since };
}

/** `cause.from` is where a project with no mapping has been running. */
export function assign(
  ctx: Context,
  project: Project,
  to: Account,
  mode: "fixed" | "auto",
  cause: Cause & { from?: AccountRef },
): void {
  inTransaction(ctx, () => {
    const before = readMappings(ctx)[project.key];
    const from = before?.mode === "unplaced" ? undefined : before;
    const isMove = from?.account.id !== to.id;
    writeMapping(ctx, project.key, keepingConsent(before, mappingTo(to, mode, isMove ? ctx.now() : from.since)));
    const subject = projectName(ctx, project);
    if (isMove)
      logMove(ctx, { ...cause, at: ctx.now(), from: from?.account ?? cause.from, to: accountRef(to), subject });
  });
}

/** Leaves the choice to the project's next start, within its present pool. Returns an account of that pool. */
export function assignAuto(ctx: Context, project: Project): Account {
  return inTransaction(ctx, () => {
    const { accounts, live } = readRoster(ctx);
    const own = readMappings(ctx)[project.key];
    const inherited = own ?? (isFolder(project.key) ? mappedFolder(ctx, project.key)?.mapping : undefined);
    const onlyPool = new Set(accounts.map(poolOf)).size === 1 ? accounts[0] : undefined;
    const anchor = inherited ? accountInPool(accounts, inherited) : (live ?? onlyPool);
    if (!anchor) {
      const message = `It is not known which pool of accounts ${projectName(ctx, project)} may use.`;
      const fix = accounts[0] ? "Give it one of them first, and then floating." : "Register an account with: cswap add";
      throw new KitError("ValidationError", message, fix);
    }
    writeMapping(ctx, project.key, keepingConsent(own, mappingTo(anchor, "unplaced", ctx.now())));
    return anchor;
  });
}

export function setAllowsCodex(ctx: Context, { key }: Project, isAllowed: boolean): void {
  inTransaction(ctx, () => {
    const mapping = readMappings(ctx)[key];
    if (mapping) writeMapping(ctx, key, { ...mapping, allowsCodex: isAllowed || undefined });
  });
}

// One organization's consent to Codex does not carry over to another.
function keepingConsent(before: Mapping | undefined, after: Mapping): Mapping {
  return before?.allowsCodex && before.pool === after.pool ? { ...after, allowsCodex: true } : after;
}

/** Says whether there was a mapping to take away. */
export function release(ctx: Context, project: Project): boolean {
  return inTransaction(ctx, () => {
    const before = readMappings(ctx)[project.key];
    if (!before) return false;
    writeMapping(ctx, project.key, undefined);
    const move = { at: ctx.now(), from: before.account, subject: projectName(ctx, project) };
    if (before.mode !== "unplaced") logMove(ctx, { ...move, trigger: "manual", reason: "unmapped" });
    return true;
  });
}

export function mappedAccount(accounts: Account[], mapping: Mapping): Account | undefined {
  return accounts.find(({ id }) => id === mapping.account.id);
}

/** The project's account or, once that has been removed, another of its pool. */
export function accountInPool(accounts: Account[], mapping: Mapping): Account | undefined {
  return mappedAccount(accounts, mapping) ?? accounts.find((account) => poolOf(account) === mapping.pool);
}

export function mappedName(accounts: Account[], mapping: Mapping): string {
  const account = mappedAccount(accounts, mapping);
  return account ? accountName(account) : oneLine(mapping.account.alias ?? mapping.account.email);
}

/** A sentence for each project that cannot start without this account. A floating project just moves on. */
export function orphanWarnings(ctx: Context, account: Account): string[] {
  return Object.entries(readMappings(ctx))
    .filter(([, mapping]) => mapping.mode === "fixed" && mapping.account.id === account.id)
    .map(
      ([key]) =>
        `${projectName(ctx, { key })} is mapped to this account, and cannot run without it until given another.`,
    );
}

/** Whether the word asks for a floating project, which takes the best account. JSON calls that mode "auto". */
export function meansFloating(typed: string): boolean {
  return ["floating", "auto"].includes(typed.toLowerCase());
}

/** The account that a project is on now, if it is a floating one. */
export function autoAccountId(ctx: Context, key: string | undefined): string | undefined {
  const mapping = key ? readMappings(ctx)[key] : undefined;
  return mapping?.mode === "auto" ? mapping.account.id : undefined;
}

/** Logs a pinned session's move. A floating project follows within its pool, or its next start would undo the move. */
export function recordSessionMove(ctx: Context, fromId: string | undefined, relaunch: Relaunch): void {
  const roster = readRoster(ctx);
  const from = fromId ? roster.accounts.find(({ id }) => id === fromId) : accountOfProfile(roster, callerProfile(ctx));
  const to = roster.accounts.find(({ id }) => id === relaunch.accountId);
  if (!to || to.id === from?.id) return;
  const cause = {
    trigger: "manual",
    reason: relaunch.reason ?? `chosen with ${relaunch.packageId ? "/handoff" : "/swap"}`,
  } as const;
  const { key = "", mapping } = mappedFolder(ctx, relaunch.folder) ?? {};
  if (mapping?.mode === "auto" && mapping.account.id === from?.id && mapping.pool === poolOf(to)) {
    assign(ctx, { key }, to, "auto", cause);
  } else {
    const subject = `a session in ${projectName(ctx, { key: relaunch.folder })}`;
    logMove(ctx, { ...cause, at: ctx.now(), from: accountRef(from), to: accountRef(to), subject });
  }
}
