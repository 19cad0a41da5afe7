import type { Context } from "../../core/context.ts";
import type { TypedCall, TypedReply } from "../../core/typed-command.ts";
import { describeSearch } from "../../features/artifacts/search.ts";

export default async function artifacts(ctx: Context, call: TypedCall): Promise<TypedReply> {
  return { answer: describeSearch(ctx, call.words) };
}
