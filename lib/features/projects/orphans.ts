import type { Account } from "../../accounts/logins/account.ts";
import type { Context } from "../../core/context.ts";
import { projectName } from "./assign.ts";
import { readMappings } from "./mappings.ts";

/** A sentence for each project that cannot start without this account. An `auto` project just moves on. */
export function orphanWarnings(ctx: Context, account: Account): string[] {
  return Object.entries(readMappings(ctx))
    .filter(([, mapping]) => mapping.mode === "fixed" && mapping.account.id === account.id)
    .map(
      ([key]) =>
        `${projectName(ctx, { key })} is mapped to this account, and cannot run without it until given another.`,
    );
}
