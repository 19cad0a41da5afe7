// A label is a file beside each home with a copy of its account, from which a lost database is rebuilt.
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import type { Identity } from "../../clients/claude/global-config.ts";
import type { Context } from "../../core/context.ts";
import { listFolder, readText, writeAtomic } from "../../core/files.ts";
import { formatJson, parseJsonObject } from "../../core/json.ts";
import { shortHash } from "../../core/text.ts";
import { type Account, AccountSchema } from "./account.ts";

export type Label = { account: Account; identity?: Identity };

/** The name of an account's home, label, spare and locks. Renaming or renumbering it changes none of them. */
export function storageKey(id: string): string {
  return shortHash(id, 12);
}

export function homesFolder(ctx: Context): string {
  return join(ctx.paths.data, "homes");
}

export function setAsideFolder(ctx: Context): string {
  return join(ctx.paths.data, "set-aside");
}

export function readLabels(ctx: Context): Label[] {
  return listFolder(homesFolder(ctx))
    .filter((name) => name.endsWith(".json"))
    .flatMap((name) => {
      const path = join(homesFolder(ctx), name);
      const label = parseJsonObject(readText(path)) as Label | undefined;
      return label && v.is(AccountSchema, label.account) && labelPath(ctx, label.account.id) === path ? [label] : [];
    });
}

export function writeLabel(ctx: Context, label: Label): void {
  writeAtomic(labelPath(ctx, label.account.id), formatJson(label));
}

/** Leaves a mark in its place, so that nothing but the user's own request registers the account again. */
export function deleteLabel(ctx: Context, id: string): void {
  rmSync(labelPath(ctx, id), { force: true });
  writeAtomic(removalPath(ctx, id), "");
}

export function wasRemoved(ctx: Context, id: string): boolean {
  return existsSync(removalPath(ctx, id));
}

export function forgetRemoval(ctx: Context, id: string): void {
  rmSync(removalPath(ctx, id), { force: true });
}

function removalPath(ctx: Context, id: string): string {
  return join(ctx.paths.data, "removed", storageKey(id));
}

function labelPath(ctx: Context, id: string): string {
  return join(homesFolder(ctx), `${storageKey(id)}.json`);
}
