import type { Context } from "../../core/context.ts";
import type { TypedCall, TypedReply } from "../../core/typed-command.ts";
import swapHandoff from "./swap-handoff.ts";

/** /swap codex is /handoff codex. */
export default function swapCodex(ctx: Context, call: TypedCall): Promise<TypedReply> {
  const words = ["codex", ...call.words.filter((word) => word.toLowerCase() !== "handoff")];
  return swapHandoff(ctx, { ...call, words, text: words.join(" ") });
}
