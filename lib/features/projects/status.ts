// How the statusline, `cswap status` and uninstall show mappings.
import { readRoster } from "../../accounts/logins/roster.ts";
import { whoPays } from "../../accounts/usage/payer.ts";
import type { StatuslineInput } from "../../clients/claude/statusline-input.ts";
import type { Context } from "../../core/context.ts";
import { describeError } from "../../core/errors.ts";
import type { Paint } from "../../core/text.ts";
import { brokenClaim, describeClaim, isAllPersonal } from "./boundary.ts";
import { recordedClaims } from "./claims.ts";
import { folderMappings } from "./mappings.ts";

export function mappingText(ctx: Context, paint: Paint, { sessionId, cwd }: StatuslineInput): string | undefined {
  try {
    const claims = recordedClaims(ctx, sessionId, cwd);
    if (!claims[0]) return undefined;
    const { account, source } = whoPays(ctx, readRoster(ctx));
    const isLetThrough = !account && source !== "override" && isAllPersonal(ctx, claims);
    const broken = isLetThrough ? undefined : brokenClaim(ctx, claims, account);
    return broken ? paint("red", `⚠ held: ${describeClaim(ctx, broken)}`) : paint("dim", describeClaim(ctx, claims[0]));
  } catch {
    // The prompt hook meets the same failure, and explains it.
    return paint("red", "⚠ held: the mappings cannot be read");
  }
}

/** What uninstall says of the folders that lose their account. */
export function lostMappings(ctx: Context): string[] {
  const loss = "From now on, Claude Code runs there on whichever account is signed in.";
  try {
    return folderMappings(ctx).map((claim) => `${describeClaim(ctx, claim)}. ${loss}`);
  } catch (error) {
    return [`Mapped folders lose their accounts, and could not be listed: ${describeError(error)}`];
  }
}
