// The rule that a mapping stands for: work in a mapped folder goes to no account outside the mapping's pool.

import { type Account, accountHandle, accountName } from "../../accounts/logins/account.ts";
import { readRoster } from "../../accounts/logins/roster.ts";
import { hasPool, PERSONAL_POOL, poolOf, poolsFor } from "../../accounts/routing/pools.ts";
import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { oneLine, shellQuote } from "../../core/text.ts";
import { accountInPool, mappedName, projectName } from "./assign.ts";
import { type MappedFolder, type Mapping, mappedFolder, remotePattern } from "./mappings.ts";

/** The mappings that apply to these folders, each once. A mapping that applies to some work is a claim on it. */
export function claimsOf(ctx: Context, folders: (string | undefined)[]): MappedFolder[] {
  return distinct(folders.map((folder) => (folder === undefined ? undefined : mappedFolder(ctx, folder))));
}

export function distinct(claims: (MappedFolder | undefined)[]): MappedFolder[] {
  return [...new Map(claims.flatMap((claim) => (claim ? [[claim.key, claim] as const] : []))).values()];
}

/** The mapping's own pool, and those that the user has joined to it. */
export function allowedPools(ctx: Context, mapping: Mapping): string[] {
  const member = accountInPool(readRoster(ctx).accounts, mapping);
  return member ? poolsFor(ctx, member) : [mapping.pool];
}

/** The pools that satisfy all the claims, or nothing if there are no claims. */
export function commonPools(ctx: Context, claims: MappedFolder[]): string[] | undefined {
  const [first, ...others] = claims.map(({ mapping }) => allowedPools(ctx, mapping));
  return first?.filter((pool) => others.every((pools) => pools.includes(pool)));
}

/** The first claim that the account does not satisfy. A payer that is no registered account satisfies none. */
export function brokenClaim(
  ctx: Context,
  claims: MappedFolder[],
  account: Account | undefined,
): MappedFolder | undefined {
  if (account && !hasPool(account)) return claims.find(({ mapping }) => !isOpenToCodex(mapping));
  return claims.find(({ mapping }) => !account || !allowedPools(ctx, mapping).includes(poolOf(account)));
}

/** Whether the user has nothing but personal plans, so that there is no other pool to keep this work from. */
export function isAllPersonal(ctx: Context, claims: MappedFolder[]): boolean {
  const pools = [...readRoster(ctx).accounts.map(poolOf), ...claims.map(({ mapping }) => mapping.pool)];
  return pools.every((pool) => pool === PERSONAL_POOL);
}

export function requireInPool(ctx: Context, claims: MappedFolder[], account: Account): void {
  const claim = brokenClaim(ctx, claims, account);
  if (!claim) return;
  if (!hasPool(account)) requireCodexAllowed(ctx, claim.key, claims);
  const message = `${describeClaim(ctx, claim)}, and ${accountName(account)} is outside its pool.`;
  const fix = `Use an account of that pool. To end the rule, run: overkit unmap ${mappingArguments(claim.key)}`;
  throw new KitError("ValidationError", message, fix);
}

/** Throws when no account satisfies all the claims. */
export function requireOnePool(ctx: Context, claims: MappedFolder[]): void {
  const { accounts } = readRoster(ctx);
  if (claims.length < 2 || accounts.some((account) => !brokenClaim(ctx, claims, account))) return;
  const message = `This session mixes pools: ${claims.map((claim) => describeClaim(ctx, claim)).join("; ")}.`;
  throw new KitError("ValidationError", message, "Work on each in a session of its own.");
}

/** Codex is another vendor, so a team's work goes there only if its mapping says so. */
export function allowsCodex(ctx: Context, folder: string): boolean {
  return claimsOf(ctx, [folder]).every(({ mapping }) => isOpenToCodex(mapping));
}

export function isOpenToCodex(mapping: Mapping): boolean {
  return mapping.pool === PERSONAL_POOL || mapping.allowsCodex === true;
}

export function requireCodexAllowed(ctx: Context, folder: string, claims = claimsOf(ctx, [folder])): void {
  const claim = claims.find(({ mapping }) => !isOpenToCodex(mapping));
  if (!claim) return;
  const account = accountInPool(readRoster(ctx).accounts, claim.mapping);
  const target = claim.mapping.mode === "fixed" && account ? accountHandle(account) : "floating";
  throw new KitError(
    "ValidationError",
    `${describeClaim(ctx, claim)}, so its work does not go to Codex.`,
    `If your organization allows that, run: overkit map ${target} ${mappingArguments(claim.key)} --allow-codex`,
  );
}

export function describeClaim(ctx: Context, { key, mapping }: MappedFolder): string {
  const name = mappedName(readRoster(ctx).accounts, mapping);
  return `${projectName(ctx, { key })} is mapped to ${mapping.mode === "fixed" ? name : `the pool of ${name}`}`;
}

export function removedAccountError(ctx: Context, { key, mapping }: MappedFolder): KitError {
  const message = `${projectName(ctx, { key })} is mapped to ${mappedName([], mapping)}, which has been removed.`;
  const fix = `Add it again, or run: overkit map <account> ${mappingArguments(key)}, or: overkit unmap ${mappingArguments(key)}`;
  return new KitError("AccountNotFoundError", message, fix);
}

/** How `cswap map` and `cswap unmap` are told which mapping is meant. */
export function mappingArguments(key: string): string {
  const pattern = remotePattern(key);
  return pattern ? `--remote ${shellQuote(oneLine(pattern))}` : shellQuote(oneLine(key));
}
