// The macOS keychain. An item trusts the program that made it, and Claude Code makes its own with /usr/bin/security,
// so only that program reads it without a dialog. Its output can echo a secret and is never shown.
import { userInfo } from "node:os";
import type { Context } from "../core/context.ts";
import { KitError } from "../core/errors.ts";
import { type RunResult, run } from "../core/subprocess.ts";

/** A Claude Code session goes on using the login that it has read from the keychain for about this long. */
export const KEYCHAIN_CACHE_MS = 30_000;

const ITEM_NOT_FOUND = 44;
// `security -i` silently cuts a line at 4,096 bytes.
const LONGEST_LINE = 4032;

export function usesKeychain(ctx: Context): boolean {
  return ctx.platform === "darwin" || Boolean(ctx.env.OVERKIT_SECURITY);
}

/** The item's value, or nothing when there is no such item. A locked or silent keychain is an error. */
export async function readKeychain(
  ctx: Context,
  service: string,
  account = accountName(ctx),
): Promise<string | undefined> {
  const result = await security(ctx, ["find-generic-password", "-a", account, "-s", service, "-w"]);
  if (result.code === ITEM_NOT_FOUND) return undefined;
  check(result, `read "${service}" from`);
  const value = result.stdout.replace(/\n$/, "");
  // A value with anything but printable ASCII comes back in hex.
  return /^(?:[0-9a-f]{2})+$/.test(value) ? Buffer.from(value, "hex").toString() : value;
}

export function fitsKeychain(ctx: Context, service: string, value: string): boolean {
  return Buffer.byteLength(addCommand(ctx, service, value)) <= LONGEST_LINE;
}

/** Stores a value that `fitsKeychain`. It travels on stdin, never in the argument list. */
export async function writeKeychain(ctx: Context, service: string, value: string): Promise<void> {
  if (!fitsKeychain(ctx, service, value)) throw new KitError("CredentialError", `"${service}" is too long to store.`);
  check(await security(ctx, ["-i"], addCommand(ctx, service, value)), `write "${service}" to`);
}

export async function deleteKeychain(ctx: Context, service: string, account = accountName(ctx)): Promise<void> {
  const result = await security(ctx, ["delete-generic-password", "-a", account, "-s", service]);
  if (result.code !== ITEM_NOT_FOUND) check(result, `remove "${service}" from`);
}

function addCommand(ctx: Context, service: string, value: string): string {
  const hex = Buffer.from(value).toString("hex");
  return `add-generic-password -U -a ${JSON.stringify(accountName(ctx))} -s ${JSON.stringify(service)} -X ${hex}\n`;
}

function accountName(ctx: Context): string {
  return ctx.env.USER || userInfo().username;
}

async function security(ctx: Context, args: string[], stdin?: string): Promise<RunResult> {
  return await run(ctx, [ctx.env.OVERKIT_SECURITY || "/usr/bin/security", ...args], { stdin, timeoutMs: 5000 });
}

function check(result: RunResult, action: string): void {
  if (result.code === 0) return;
  const cause = result.timedOut ? "no answer in 5 s" : `exit code ${result.code}`;
  throw new KitError(
    "CredentialError",
    `Could not ${action} the keychain (${cause}).`,
    "Run: security unlock-keychain",
  );
}
