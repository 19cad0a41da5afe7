// Tells with one stat for each store whether anything has changed since the last reconcile.
import { credentialsPath, globalConfigPath, type Profile } from "../../clients/claude/profile.ts";
import type { Context } from "../../core/context.ts";
import { errorCode } from "../../core/errors.ts";
import { fileStamp } from "../../core/files.ts";
import { readFact, writeFact } from "./state.ts";

/** The default profile's config, then each profile's credentials, in the order of `allProfiles`. */
export type Stamp = { config: string; stores: string[] };

// A missing stamp means that a process may have crashed. This value marks a stamp that was dropped on purpose.
const DROPPED = "dropped";

export function takeStamp(profiles: Profile[]): Stamp {
  const config = profiles[0] ? fileStamp(globalConfigPath(profiles[0])) : "";
  return { config, stores: profiles.map(storeStamp) };
}

/** An unreadable home gets its error code as a stamp, so that the other accounts still work. */
export function storeStamp(profile: Profile): string {
  try {
    return fileStamp(credentialsPath(profile));
  } catch (error) {
    return errorCode(error);
  }
}

export function savedStamp(ctx: Context): Stamp | undefined {
  const stamp = readFact<Stamp | typeof DROPPED>(ctx, "stamp");
  return stamp === DROPPED ? undefined : stamp;
}

/** With no stamp, the next command reconciles in full. */
export function saveStamp(ctx: Context, stamp: Stamp | undefined): void {
  writeFact(ctx, "stamp", stamp);
}

/** Whether the process that dropped the stamp may have left locks or unfinished writes behind. */
export function mayHaveCrashed(ctx: Context): boolean {
  return readFact(ctx, "stamp") === undefined;
}

export function ruleOutCrash(ctx: Context): void {
  if (mayHaveCrashed(ctx)) writeFact(ctx, "stamp", DROPPED);
}
