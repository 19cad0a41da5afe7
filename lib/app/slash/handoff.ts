// /handoff. All but the writing of a package is answered with no model call.
import { type Account, needsRelogin } from "../../accounts/logins/account.ts";
import { readUsage } from "../../accounts/usage/record.ts";
import { activeBlocks, appliesTo, currentWindows } from "../../accounts/usage/usage.ts";
import { readContextTokens } from "../../clients/claude/transcript-files.ts";
import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import type { TypedCall, TypedReply } from "../../core/typed-command.ts";
import { cancel, describeHistory, describeStatus, restore } from "../../features/handoff/manage.ts";
import { parseRequest } from "../../features/handoff/request.ts";
import { handOff } from "../../features/handoff/save.ts";
import { findOrigin, type Origin } from "../../features/handoff/session.ts";
import { resolveTarget } from "../../features/handoff/target.ts";
import { checkSwitchable } from "../../features/swap/switch-to.ts";

export const LOCAL_VERBS = new Map<string, (ctx: Context, origin: Origin, number?: string) => string | Promise<string>>(
  [
    ["status", describeStatus],
    ["cancel", cancel],
    ["history", describeHistory],
    ["restore", restore],
  ],
);

export default async function handoff(ctx: Context, call: TypedCall): Promise<TypedReply> {
  const origin = findOrigin(ctx, call);
  const verb = call.words.find((word) => LOCAL_VERBS.has(word.toLowerCase()));
  const answer = LOCAL_VERBS.get(verb?.toLowerCase() ?? "");
  if (answer) {
    const others = call.words.filter((word) => word !== verb);
    if (others.length > (answer === restore ? 1 : 0))
      throw new KitError("UsageError", `Too many words for /handoff ${verb}.`);
    return { answer: await answer(ctx, origin, others[0]) };
  }
  const request = parseRequest(call.words);
  const { from, target } = await resolveTarget(ctx, request, origin);
  if (target.kind === "switch") checkSwitchable(ctx, target.account, { ...request, sessionId: origin.sessionId });
  if (request.plain || (from && cannotAnswer(ctx, from, origin)))
    return { answer: await handOff(ctx, origin, request) };
  return {};
}

function cannotAnswer(ctx: Context, account: Account, { transcript }: Origin): boolean {
  if (needsRelogin(account, ctx.now())) return true;
  const usage = readUsage(ctx, account.id);
  const model = transcript && readContextTokens(transcript)?.model;
  const full = usage.extra?.enabled ? [] : currentWindows(usage, ctx.now()).filter(({ percent }) => percent >= 100);
  return [...activeBlocks(usage, ctx.now()), ...full].some((limit) => appliesTo(limit, model));
}
