// The macOS keychain. An item trusts the program that made it, and Claude Code makes its own with /usr/bin/security,
// so only that program reads it without a dialog. Its output can echo a secret and is never shown.
import { userInfo } from "node:os";
import type { Context } from "../core/context.ts";
import { KitError } from "../core/errors.ts";
import { type RunResult, run, runAttached } from "../core/subprocess.ts";

const CACHE_MS = 30_000;
const INTERACTION_NOT_ALLOWED = 36;
const ITEM_NOT_FOUND = 44;
// `security -i` silently cuts a line at 4,096 bytes.
const LONGEST_LINE = 4032;

/** The keychain is locked and may not ask for its password, as over ssh. Claude Code then works from its file. */
export class KeychainOutOfReach extends KitError {}

export function usesKeychain(ctx: Context): boolean {
  return ctx.platform === "darwin" || Boolean(ctx.env.OVERKIT_SECURITY);
}

/** How long a Claude Code session goes on using a login that has been replaced. It notices a changed file at once. */
export function loginCacheMs(ctx: Context): number {
  return usesKeychain(ctx) ? Number(ctx.env.OVERKIT_KEYCHAIN_CACHE_MS) || CACHE_MS : 0;
}

/** The item's value, or nothing when there is no such item. A locked or silent keychain is an error. */
export async function readKeychain(
  ctx: Context,
  service: string,
  account = keychainAccount(ctx),
): Promise<string | undefined> {
  const result = await afterFirstRead(ctx, ["find-generic-password", "-a", account, "-s", service, "-w"]);
  if (result.code === ITEM_NOT_FOUND) return undefined;
  check(ctx, result, `read "${service}" from`);
  return decode(result.stdout.replace(/\n$/, ""));
}

/** The values of those items that exist and can be read, in order, from one process. */
export async function readKeychainItems(ctx: Context, services: string[]): Promise<string[]> {
  const commands = services.map((service) => `find-generic-password ${naming(ctx, service)} -w\n`);
  const { stdout } = await security(ctx, ["-i"], commands.join(""));
  return stdout.split("\n").slice(0, -1).map(decode);
}

/** The value travels on stdin if it fits. A longer one goes in the argument list, which is what Claude Code does. */
export async function writeKeychain(ctx: Context, service: string, value: string): Promise<void> {
  const hex = Buffer.from(value).toString("hex");
  const line = `add-generic-password -U ${naming(ctx, service)} -X ${hex}\n`;
  const result =
    Buffer.byteLength(line) <= LONGEST_LINE
      ? await security(ctx, ["-i"], line)
      : await security(ctx, ["add-generic-password", "-U", "-a", keychainAccount(ctx), "-s", service, "-X", hex]);
  check(ctx, result, `write "${service}" to`);
}

export async function deleteKeychain(ctx: Context, service: string, account = keychainAccount(ctx)): Promise<void> {
  const result = await security(ctx, ["delete-generic-password", "-a", account, "-s", service]);
  if (result.code !== ITEM_NOT_FOUND) check(ctx, result, `remove "${service}" from`);
}

/** Has `security` ask for the password on the user's terminal, if the keychain is locked to this session. */
export async function unlockKeychain(ctx: Context): Promise<void> {
  if (!usesKeychain(ctx) || (await security(ctx, ["show-keychain-info"])).code !== INTERACTION_NOT_ALLOWED) return;
  await runAttached(ctx, [securityProgram(ctx), "unlock-keychain"]);
}

// A value with anything but printable ASCII comes back in hex.
function decode(value: string): string {
  return /^(?:[0-9a-f]{2})+$/.test(value) ? Buffer.from(value, "hex").toString() : value;
}

function naming(ctx: Context, service: string): string {
  return `-a ${JSON.stringify(keychainAccount(ctx))} -s ${JSON.stringify(service)}`;
}

/** The account that a user's items are filed under, by Claude Code's rule. Company Macs have names like ann@example.com. */
export function keychainAccount(ctx: Context, user = ctx.env.USER || userInfo().username): string {
  return /^[\w.-]+$/.test(user) ? user : "claude-code-user";
}

const firstReads = new WeakMap<Context, Promise<RunResult>>();

// While the keychain is locked, each process can raise a dialog. So of reads made together, the first fails for all.
async function afterFirstRead(ctx: Context, args: string[]): Promise<RunResult> {
  const first = firstReads.get(ctx);
  if (!first) {
    const read = security(ctx, args).finally(() => firstReads.delete(ctx));
    firstReads.set(ctx, read);
    return await read;
  }
  const result = await first;
  return result.code === 0 || result.code === ITEM_NOT_FOUND ? await security(ctx, args) : result;
}

async function security(ctx: Context, args: string[], stdin?: string): Promise<RunResult> {
  return await run(ctx, [securityProgram(ctx), ...args], { stdin, timeoutMs: 5000 });
}

function securityProgram(ctx: Context): string {
  return ctx.env.OVERKIT_SECURITY || "/usr/bin/security";
}

function check(ctx: Context, result: RunResult, action: string): void {
  if (result.code === 0) return;
  const cause = result.timedOut ? "no answer in 5 s" : `exit code ${result.code}`;
  const fix = ctx.env.SSH_CONNECTION
    ? "Each ssh session has to unlock it for itself. Log in to this Mac with ssh, and before you use cswap or claude there, run: security unlock-keychain"
    : "Run: security unlock-keychain";
  const Failure = result.code === INTERACTION_NOT_ALLOWED ? KeychainOutOfReach : KitError;
  throw new Failure("CredentialError", `Could not ${action} the keychain (${cause}).`, fix);
}
