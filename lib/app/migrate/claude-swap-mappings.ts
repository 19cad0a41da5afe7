// Takes over claude-swap's mappings.json, schema version 1.
import * as v from "valibot";
import type { Account } from "../../accounts/logins/account.ts";
import { readRoster } from "../../accounts/logins/roster.ts";
import { inTransaction } from "../../accounts/logins/state.ts";
import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { readText } from "../../core/files.ts";
import { parseJson } from "../../core/json.ts";
import { assign } from "../../features/projects/assign.ts";
import { folderKey, readMappings, writeMapping } from "../../features/projects/mappings.ts";

const Owner = v.object({ email: v.string(), organizationUuid: v.nullish(v.string(), "") });

const TheirMappings = v.object({
  schemaVersion: v.literal(1),
  mappings: v.record(v.pipe(v.string(), v.startsWith("/")), Owner),
});

export type ImportedMapping = {
  folder: string;
  email: string;
  /** "kept" has a mapping here already. "orphaned" names no registered account, so it starts no session until mapped. */
  outcome: "mapped" | "kept" | "orphaned";
};

/** Run it once the accounts are in. Running it again mends the orphans whose accounts have arrived since. */
export function importMappings(ctx: Context, path: string, options: { dryRun?: boolean } = {}): ImportedMapping[] {
  const text = readText(path);
  if (text === undefined) return [];
  const theirs = parseJson(TheirMappings, text);
  if (!theirs) throw new KitError("MigrationError", `${path} is not a list of mappings that overkit can read.`);
  return inTransaction(ctx, () => {
    const { accounts } = readRoster(ctx);
    const ours = readMappings(ctx);
    return Object.entries(theirs.mappings).map(([typed, owner]): ImportedMapping => {
      const folder = folderKey(ctx, typed);
      const { email } = owner;
      if (ours[folder]?.account.id) return { folder, email, outcome: "kept" };
      const account = accounts.find((one) => isOwner(one, owner));
      if (!options.dryRun) save(ctx, folder, account ?? email);
      return { folder, email, outcome: account ? "mapped" : "orphaned" };
    });
  });
}

function isOwner(account: Account, { email, organizationUuid }: v.InferOutput<typeof Owner>): boolean {
  return account.email.toLowerCase() === email.toLowerCase() && account.organizationUuid === organizationUuid;
}

function save(ctx: Context, key: string, owner: Account | string): void {
  if (typeof owner === "string") {
    writeMapping(ctx, key, { mode: "fixed", account: { id: "", number: 0, email: owner }, pool: "", since: ctx.now() });
  } else assign(ctx, { key }, owner, "fixed", { trigger: "manual", reason: "imported from claude-swap" });
}
