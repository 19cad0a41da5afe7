import { table } from "../../core/text.ts";
import type { TypedReply } from "../../core/typed-command.ts";
import { SWAP_WORDS } from "./swap-table.ts";

export default async function help(): Promise<TypedReply> {
  const rows = SWAP_WORDS.map(({ usage, summary }) => [`/swap ${usage}`, summary]);
  return { answer: `Words come in any order.\n${table([["/swap", "Show accounts and sessions"], ...rows])}` };
}
