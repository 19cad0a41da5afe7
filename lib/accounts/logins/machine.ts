// Which machine keeps the logins. A copy of the data holds the same refresh tokens, and whichever machine renews one
// first ends it on the other.
import { existsSync, statSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import * as v from "valibot";
import type { Context } from "../../core/context.ts";
import { KitError, unlessItFails } from "../../core/errors.ts";
import { listFolder, readText, writeAtomic } from "../../core/files.ts";
import { formatJson, maybeText, parseJson } from "../../core/json.ts";
import { run } from "../../core/subprocess.ts";
import { oneLine, shortHash } from "../../core/text.ts";

/**
 * `id` is a hash of the system's own, where it has one. `folder` is the data folder's inode, which a copy of files
 * changes. `cards` are hashes of the network cards' addresses, which a copy of the whole disk does not take along.
 */
const MachineSchema = v.object({
  id: maybeText,
  name: v.string(),
  folder: v.number(),
  cards: v.optional(v.array(v.string())),
});
export type Machine = v.InferOutput<typeof MachineSchema>;

const CARDS = "/sys/class/net";

/** The machine that keeps the logins, unless that is this one or none is recorded. */
export async function otherMachine(ctx: Context): Promise<Machine | undefined> {
  const known = knownMachines(ctx);
  if (known.length === 0) return undefined;
  const place = thisPlace(ctx);
  // A Mac tells its id only through a subprocess, which is too slow for every switch.
  const isAsRecorded = known.some(({ name, folder }) => name === place.name && folder === place.folder);
  if (ctx.platform === "darwin" && isAsRecorded) return undefined;
  const here = { ...place, id: await machineId(ctx), cards: isAsRecorded ? undefined : networkCards() };
  return known.some((machine) => isSameMachine(machine, here)) ? undefined : known[0];
}

// A host name changes with the network or a rebuilt container, an inode with a restored home, and a card's address
// with each start of WSL, so none tells alone. A new name with either of the others does, even if the id is the same.
export function isSameMachine(known: Machine, here: Machine): boolean {
  if (known.id && here.id && known.id !== here.id) return false;
  const [before = [], now = []] = [known.cards, here.cards];
  const hasOtherCards = before.length > 0 && now.length > 0 && !now.some((card) => before.includes(card));
  return known.name === here.name || (known.folder === here.folder && !hasOtherCards);
}

/** Why no login may be renewed here, if that is so. */
export async function copiedDataError(ctx: Context): Promise<KitError | undefined> {
  const other = await otherMachine(ctx);
  if (!other) return undefined;
  const message = `These logins were copied from ${oneLine(other.name)}, and renewing one here would end it there.`;
  return new KitError("ConfigError", message, "To say which machine keeps them, run: cswap machine");
}

export async function requireOwnMachine(ctx: Context): Promise<void> {
  const error = await copiedDataError(ctx);
  if (error) throw error;
}

/** Data that names no machine yet is taken to be this one's. */
export async function recordFirstMachine(ctx: Context): Promise<void> {
  if (existsSync(ctx.paths.data) && knownMachines(ctx).length === 0) await recordMachine(ctx);
}

/** With `isShared`, the recorded machines stay, because they all use the very same files. */
export async function recordMachine(ctx: Context, isShared = false): Promise<void> {
  const here = { ...thisPlace(ctx), id: await machineId(ctx), cards: networkCards() };
  const others = isShared ? knownMachines(ctx).filter((machine) => !isSameMachine(machine, here)) : [];
  writeAtomic(recordPath(ctx), formatJson([...others, here]));
}

function knownMachines(ctx: Context): Machine[] {
  return parseJson(v.array(MachineSchema), readText(recordPath(ctx))) ?? [];
}

function recordPath(ctx: Context): string {
  return join(ctx.paths.data, "login-machine.json");
}

function thisPlace(ctx: Context): Machine {
  return { id: undefined, name: hostname(), folder: statSync(ctx.paths.data).ino };
}

// Linux gives a container's or a bridge's interface no device, and an address that is not built in a type above 0.
function networkCards(): string[] {
  const read = (name: string, file: string): string | undefined =>
    unlessItFails(() => readText(`${CARDS}/${name}/${file}`)?.trim());
  return (unlessItFails(() => listFolder(CARDS)) ?? [])
    .filter((name) => existsSync(`${CARDS}/${name}/device`) && read(name, "addr_assign_type") === "0")
    .map((name) => shortHash(`overkit ${read(name, "address")}`, 16));
}

async function machineId(ctx: Context): Promise<string | undefined> {
  const id =
    ctx.platform === "darwin" ? await hardwareUuid(ctx) : unlessItFails(() => readText("/etc/machine-id")?.trim());
  return id ? shortHash(`overkit ${id}`, 16) : undefined;
}

async function hardwareUuid(ctx: Context): Promise<string | undefined> {
  const command = ["/usr/sbin/ioreg", "-rd1", "-c", "IOPlatformExpertDevice"];
  const result = await run(ctx, command, { timeoutMs: 5000 }).catch(() => undefined);
  return /"IOPlatformUUID" = "([\w-]+)"/.exec(result?.stdout ?? "")?.[1];
}
