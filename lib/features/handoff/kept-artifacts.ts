import { partyOf } from "../../accounts/logins/moves.ts";
import { readRoster } from "../../accounts/logins/roster.ts";
import { sessionAccount } from "../../accounts/usage/payer.ts";
import type { Context } from "../../core/context.ts";
import type { Artifact } from "../artifacts/catalog.ts";
import { withCurrentOwners } from "../artifacts/search.ts";
import { describeInheritance } from "../artifacts/section.ts";

/** A compacted session's artifacts, and what its account can do with each. */
export function describeArtifacts(ctx: Context, artifacts: Artifact[]): string {
  const account = partyOf(sessionAccount(ctx, readRoster(ctx)));
  return `Its artifacts, newest first:\n${describeInheritance(withCurrentOwners(ctx, artifacts), account)}`;
}
