import type { Context } from "../../core/context.ts";
import type { TypedCall, TypedReply } from "../../core/typed-command.ts";
import { SWAP_WORDS } from "./swap-table.ts";

export default async function swap(ctx: Context, call: TypedCall): Promise<TypedReply> {
  const loaders = call.words.map((typed) => SWAP_WORDS.find(({ word }) => word === typed.toLowerCase())?.load);
  const index = loaders.findIndex(Boolean);
  const load = loaders[index];
  if (load) return await (await load()).default(ctx, withoutWord(call, index));
  const fallback = call.words.length === 0 ? import("./swap-overview.ts") : import("../../features/swap/switch-to.ts");
  return await (await fallback).default(ctx, call);
}

function withoutWord(call: TypedCall, index: number): TypedCall {
  let position = 0;
  const text = call.text.replace(/\S+\s*/g, (word) => (position++ === index ? "" : word)).trim();
  return { ...call, text, words: call.words.toSpliced(index, 1) };
}
