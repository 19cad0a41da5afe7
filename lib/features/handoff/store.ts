// Every package, for both clients. A package's file is written once and never moved or deleted; a database says what
// became of it, and can be rebuilt from the files.

import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import type { Context } from "../../core/context.ts";
import { type DatabaseSpec, hasDatabase, transaction } from "../../core/database.ts";
import { KitError } from "../../core/errors.ts";
import { listFolder, modifiedAt, readText, writeAtomic } from "../../core/files.ts";
import { RecordTable } from "../../core/records.ts";
import { hasElapsed, MINUTE } from "../../core/time.ts";
import { ProcessRefSchema } from "../../os/processes.ts";
import { formatHeader, formatPackage, type Package, packageFileName, parseHeader, parsePackage } from "./package.ts";

const HandoffSchema = v.object({
  id: v.string(),
  /** The project folder, as the session spelled it. */
  folder: v.string(),
  goal: v.string(),
  createdAt: v.number(),
  /** The client whose next session it is for. */
  client: v.picklist(["claude", "codex"]),
  state: v.picklist(["pending", "loaded", "expired", "cancelled", "replaced", "sent"]),
  /** When its ten minutes began: when it was saved or restored, or its session ended. */
  waitingSince: v.number(),
  /** The session that wrote it. */
  from: v.optional(v.string()),
  /** The session that saved or restored it. */
  heldFor: v.optional(v.string()),
  /** That session's client and launcher. While either runs, the package is kept for that session's own successor. */
  holders: v.array(ProcessRefSchema),
  /** The session that loaded it. */
  to: v.optional(v.string()),
});
export type Handoff = v.InferOutput<typeof HandoffSchema>;

/** Where a package waits, and which session left it there. */
export type Address = Pick<Handoff, "folder" | "client" | "from" | "holders">;

const IN_FOLDERS = "folder IN (SELECT value FROM json_each(?))";

export const HANDOFFS: DatabaseSpec = {
  name: "handoffs",
  migrations: [
    `CREATE TABLE handoffs (
       id TEXT PRIMARY KEY, record TEXT NOT NULL,
       folder AS (record ->> 'folder'), state AS (record ->> 'state'), created AS (record ->> 'createdAt'),
       holder AS (record ->> 'heldFor'), reader AS (record ->> 'to'));
     CREATE INDEX handoffs_by_folder ON handoffs (folder, created);
     CREATE INDEX handoffs_by_state ON handoffs (state);
     CREATE INDEX handoffs_by_holder ON handoffs (holder);
     CREATE INDEX handoffs_by_reader ON handoffs (reader);`,
  ],
  rebuild(ctx, database) {
    for (const id of listFolder(packagesFolder(ctx))) {
      const name = listFolder(join(packagesFolder(ctx), id)).find((file) => file.endsWith(".md"));
      const text = (name && readText(join(packagesFolder(ctx), id, name))) ?? "";
      const header = parseHeader(text);
      if (!header) continue;
      const { goal } = parsePackage(text);
      const handoff: Handoff = {
        ...header,
        id,
        goal,
        client: "claude",
        state: "expired",
        waitingSince: 0,
        holders: [],
      };
      database.run("INSERT INTO handoffs VALUES (?, ?)", [id, JSON.stringify(handoff)]);
    }
  },
};

const handoffs = new RecordTable(HANDOFFS, "handoffs", HandoffSchema);

/** Writes a package and leaves it waiting. One that the same session left waiting goes to the history. */
export function savePackage(ctx: Context, content: Package, address: Address, createdAt = ctx.now()): Handoff {
  const id = `${archiveStamp(createdAt)}-${crypto.randomUUID().slice(0, 8)}`;
  const handoff: Handoff = {
    ...address,
    heldFor: address.from,
    id,
    goal: content.goal,
    createdAt,
    state: "pending",
    waitingSince: createdAt,
  };
  return transaction(ctx, HANDOFFS, () => {
    writeAtomic(packagePath(ctx, handoff), `${formatHeader(handoff)}\n${formatPackage(content)}\n`, { mode: 0o600 });
    return leaveWaiting(ctx, handoff);
  });
}

/** Makes an earlier package wait again, for a new address. */
export function restorePackage(
  ctx: Context,
  handoff: Handoff,
  address: Pick<Handoff, "client" | "heldFor" | "holders">,
): Handoff {
  readPackage(ctx, handoff);
  const waiting = { ...handoff, heldFor: undefined, to: undefined, ...address, waitingSince: ctx.now() };
  return transaction(ctx, HANDOFFS, () => leaveWaiting(ctx, { ...waiting, state: "pending" }));
}

/** Changes some fields and leaves the rest as they are now, whoever else is writing. */
export function updateHandoff(ctx: Context, handoff: Handoff, fields: Partial<Handoff>): Handoff {
  return transaction(ctx, HANDOFFS, () => {
    if (fields.state === "loaded") writeAtomic(markerPath(ctx), "");
    const [current = handoff] = select(ctx, "id = ?", [handoff.id]);
    return handoffs.put(ctx, { id: handoff.id }, { ...current, ...fields });
  });
}

/** Removes the marker once nothing waits. It stays for a minute after a load, for the other parts' hooks. */
export function clearMarkerIfIdle(ctx: Context): void {
  const isIdle = (): boolean => hasElapsed(markerTime(ctx) ?? ctx.now(), MINUTE, ctx.now()) && !pendingHandoffs(ctx)[0];
  if (isIdle()) transaction(ctx, HANDOFFS, () => isIdle() && clearMarker(ctx));
}

/** Every list of handoffs is newest first. */
export function pendingHandoffs(ctx: Context): Handoff[] {
  return select(ctx, "state = 'pending'", []);
}

export function pendingFor(ctx: Context, sessionId: string): Handoff | undefined {
  return select(ctx, "holder = ? AND state = 'pending'", [sessionId])[0];
}

export function loadedBy(ctx: Context, sessionId: string): Handoff | undefined {
  return select(ctx, "reader = ?", [sessionId])[0];
}

/** A limit of -1 means no limit. */
export function handoffsIn(ctx: Context, folders: string[], limit = -1): Handoff[] {
  return select(ctx, IN_FOLDERS, [JSON.stringify(folders)], limit);
}

export function countHandoffsIn(ctx: Context, folders: string[]): number {
  return handoffs.count(ctx, IN_FOLDERS, JSON.stringify(folders));
}

export function packagePath(ctx: Context, handoff: Handoff): string {
  return join(packagesFolder(ctx), handoff.id, packageFileName(handoff.folder));
}

export function readPackage(ctx: Context, handoff: Handoff): Package {
  const path = packagePath(ctx, handoff);
  const text = readText(path);
  if (text === undefined) throw new KitError("StorageError", `The handoff package ${path} has been deleted.`);
  return parsePackage(text);
}

/** UTC, as in 20270102-075959. */
export function archiveStamp(at: number): string {
  return new Date(at).toISOString().slice(0, 19).replace(/[-:]/g, "").replace("T", "-");
}

function leaveWaiting(ctx: Context, handoff: Handoff): Handoff {
  const earlier = handoff.heldFor === undefined ? undefined : pendingFor(ctx, handoff.heldFor);
  if (earlier) updateHandoff(ctx, earlier, { state: "replaced" });
  writeAtomic(markerPath(ctx), "");
  return handoffs.put(ctx, { id: handoff.id }, handoff);
}

function select(ctx: Context, condition: string, values: string[], limit = -1): Handoff[] {
  // A user who has never handed off gets no database file.
  if (!hasDatabase(ctx, HANDOFFS.name) && !existsSync(packagesFolder(ctx))) return [];
  return handoffs.select(ctx, `${condition} ORDER BY created DESC, rowid DESC LIMIT ${limit}`, ...values);
}

function packagesFolder(ctx: Context): string {
  return join(ctx.paths.data, "handoffs");
}

/**
 * The marker is a file that exists while any package waits or has only just been taken. When it is missing, a new
 * session's hooks skip the database. It changes only inside a transaction.
 */
export function markerTime(ctx: Context): number | undefined {
  return modifiedAt(markerPath(ctx));
}

export function clearMarker(ctx: Context): void {
  rmSync(markerPath(ctx), { force: true });
}

function markerPath(ctx: Context): string {
  return `${ctx.paths.data}/handoffs.waiting`;
}
