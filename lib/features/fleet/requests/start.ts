import { dirname, join } from "node:path";
import * as v from "valibot";
import { type Account, accountName } from "../../../accounts/logins/account.ts";
import { reconcile } from "../../../accounts/logins/reconcile.ts";
import { requireWorkingLogin } from "../../../accounts/logins/switch.ts";
import { readyHome } from "../../../accounts/usage/loan.ts";
import {
  backgroundSessions,
  CLIENT_WAIT,
  mention,
  remoteControlBlockers,
  startBackground,
} from "../../../clients/claude/background.ts";
import { CONTEXT_LIMIT } from "../../../clients/claude/hook-protocol.ts";
import { defaultProfile, type Profile } from "../../../clients/claude/profile.ts";
import type { Context } from "../../../core/context.ts";
import { isDirectory, writeAtomic } from "../../../core/files.ts";
import { expandPath } from "../../../core/paths.ts";
import { defineRequest, Label } from "../../../services/remote/protocol.ts";
import { PART_HOOKS } from "../../handoff/hooks.ts";
import { checkPackage } from "../../handoff/package.ts";
import { splitIntoParts } from "../../handoff/parts.ts";
import { exclusively, packagePath, readPackage, savePackage, updateHandoff } from "../../handoff/store.ts";
import type { Handoff } from "../../handoff/succession.ts";
import { mappedFolder } from "../../projects/mappings.ts";
import { startingAccount } from "../../projects/place.ts";

const Started = v.variant("outcome", [
  v.object({
    outcome: v.literal("started"),
    id: Label,
    account: v.optional(Label),
    blockers: v.pipe(v.array(Label), v.maxLength(20)),
  }),
  v.object({ outcome: v.picklist(["no-folder", "untrusted"]) }),
]);

/** Starts a background session. `folder` may begin with `~`, and `handoff` is a package for it to go on from. */
export const START = defineRequest({
  name: "start",
  input: v.object({ name: v.string(), goal: v.string(), folder: v.string(), handoff: v.optional(v.string()) }),
  output: Started,
  workMs: CLIENT_WAIT,
  async answer(ctx, { name, goal, ...input }) {
    const folder = expandPath(input.folder, ctx.paths.home, ctx.paths.home);
    if (!isDirectory(folder)) return { outcome: "no-folder" as const };
    const { profile, account } = await placeFor(ctx, folder);
    const kept = input.handoff === undefined ? undefined : keepPackage(ctx, input.handoff, folder);
    const prompt = [`Task: ${goal}`, kept && pointTo(ctx, kept)].filter(Boolean).join("\n\n");
    const id = await startBackground(ctx, profile, { name, folder, prompt });
    if (!id) return { outcome: "untrusted" as const };
    const to = backgroundSessions(profile).find((session) => session.id === id)?.sessionId;
    if (kept) updateHandoff(ctx, kept, { state: "loaded", to });
    return {
      outcome: "started" as const,
      id,
      account: account && accountName(account),
      blockers: remoteControlBlockers(ctx),
    };
  },
});

// As when the user starts a session there: a mapped folder has an account of its own, and any other uses the live one.
async function placeFor(ctx: Context, folder: string): Promise<{ profile: Profile; account?: Account }> {
  const mapped = mappedFolder(ctx, folder);
  const account = mapped ? await startingAccount(ctx, mapped, []) : (await reconcile(ctx)).live;
  if (account) requireWorkingLogin(account, ctx.now());
  return { account, profile: mapped && account ? await readyHome(ctx, account) : defaultProfile(ctx) };
}

// It is never seen waiting, or another session in that folder could take it.
function keepPackage(ctx: Context, text: string, folder: string): Handoff {
  const content = checkPackage(text);
  return exclusively(ctx, () => {
    const saved = savePackage(ctx, content, { folder, client: "claude", holders: [] });
    return updateHandoff(ctx, saved, { state: "expired" });
  });
}

// Hooks give a background session no package, and the client silently leaves out an attachment that is long.
function pointTo(ctx: Context, handoff: Handoff): string {
  const path = packagePath(ctx, handoff);
  const parts = splitIntoParts(readPackage(ctx, handoff), path, { size: CONTEXT_LIMIT, count: PART_HOOKS.length });
  const mentions = parts.map((part, index) => {
    const file = join(dirname(path), `part-${index + 1}.txt`);
    writeAtomic(file, part, { durable: false });
    return mention(file);
  });
  return [
    `This work was handed off from another machine, with this package: ${mentions.join(" ")}`,
    "Paths in it are the other machine's, and no files came with it, so first compare this folder with what it says.",
  ].join("\n");
}
