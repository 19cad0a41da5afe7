// A Claude Code session hands off: the package is written first, and only then does anything move.
import { accountName } from "../../accounts/logins/account.ts";
import { partyOf } from "../../accounts/logins/moves.ts";
import { readConversation } from "../../clients/claude/conversation.ts";
import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { quietly } from "../../core/failures.ts";
import { shownPath } from "../../core/text.ts";
import { indexSession } from "../artifacts/backfill.ts";
import { sessionArtifacts } from "../artifacts/catalog.ts";
import { withCurrentOwners } from "../artifacts/search.ts";
import { describeInheritance } from "../artifacts/section.ts";
import { withFacts } from "./facts.ts";
import { depart } from "./leave.ts";
import type { Package, Section } from "./package.ts";
import { plainPackage } from "./plain.ts";
import type { Request } from "./request.ts";
import { holdersOf, type Origin } from "./session.ts";
import { type Address, loadedBy, packagePath, savePackage } from "./store.ts";
import { type Route, resolveTarget } from "./target.ts";

/** Returns what to tell the user. Without `written`, the package is a plain one. */
export async function handOff(ctx: Context, origin: Origin, request: Request, written?: Package): Promise<string> {
  const route = await resolveTarget(ctx, request, origin);
  const source = { ...origin, account: route.from && accountName(route.from) };
  const content = await withFacts(
    ctx,
    written ?? fromTranscript(ctx, origin),
    source,
    await artifactSections(ctx, origin, route),
  );
  const address: Address =
    route.target.kind === "codex"
      ? { folder: origin.folder, from: origin.sessionId, client: "codex", holders: [] }
      : { folder: origin.folder, from: origin.sessionId, client: "claude", holders: holdersOf(origin) };
  const handoff = savePackage(ctx, content, address);
  const path = shownPath(ctx, packagePath(ctx, handoff));
  const kind = written ? "the handoff" : "the plain handoff";
  const how = written ? "" : "It was built from the transcript, with no model.\n";
  const next =
    route.target.kind === "machine"
      ? await (await import("../fleet/send-handoff.ts")).sendHandoff(ctx, route.target.host, handoff)
      : await depart(ctx, origin, { ...request, target: route.target, packageId: handoff.id });
  return `Saved ${kind} "${handoff.goal}" in ${path}\n${how}${next}`;
}

function fromTranscript(ctx: Context, { sessionId, transcript }: Origin): Package {
  if (sessionId && transcript) return plainPackage(readConversation(transcript), loadedBy(ctx, sessionId)?.goal);
  const fix = "Use it in a Claude Code session that has had a prompt.";
  throw new KitError("ValidationError", "There is no transcript to build a plain package from.", fix);
}

async function artifactSections(ctx: Context, { sessionId, transcript }: Origin, route: Route): Promise<Section[]> {
  if (!sessionId) return [];
  // The session may be older than the kit's hooks.
  if (transcript) await quietly(ctx, "artifact index", () => indexSession(ctx, transcript));
  const artifacts = withCurrentOwners(ctx, sessionArtifacts(ctx, sessionId));
  const text = describeInheritance(artifacts, partyOf(route.target.account));
  return text ? [{ heading: "Artifacts", text }] : [];
}
