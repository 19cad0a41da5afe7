import { isPinned } from "../../accounts/usage/payer.ts";
import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import type { TypedCall, TypedReply } from "../../core/typed-command.ts";
import { nameAndForce, switchFromSession, targetAccount } from "../../features/swap/manual-switch.ts";

export async function switchTo(ctx: Context, call: TypedCall): Promise<TypedReply> {
  const { words, sessionId } = call;
  const { name, force } = nameAndForce(words, "/swap <account> [force]");
  if (name === undefined) throw new KitError("UsageError", "Which account?", "Type: /swap <account> [force]");
  const target = await targetAccount(ctx, name, sessionId);
  if (sessionId && isPinned(ctx) && !force) {
    const { repin } = await import("./repin.ts");
    return { answer: await repin(ctx, call, target) };
  }
  return { answer: await switchFromSession(ctx, target, { force, sessionId }) };
}
