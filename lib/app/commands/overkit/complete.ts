// What a shell runs on Tab. It prints one word a line, with a description after a tab.
import { basename } from "node:path";
import { type Command, defineCommand } from "../../../core/command.ts";
import type { Executable } from "../../../core/paths.ts";
import { oneLine, shellQuote } from "../../../core/text.ts";
import { suggest } from "../../completions/suggest.ts";
import type { Executables } from "../run.ts";

export default function completeCommand(executables: Executables): Command {
  return defineCommand({
    summary: "Print what may come next on a command line",
    examples: ["overkit complete -- cswap sw"],
    hidden: true,
    passthrough: true,
    async run(ctx, { rest: [typed = "", ...after] }) {
      const [name = "", ...words] = typed === "swap" ? ["cswap", "switch", ...after] : [basename(typed), ...after];
      if (!Object.hasOwn(executables, name) || after.length === 0) return;
      const { cli } = await executables[name as Executable]();
      const start = words.at(-1)?.toLowerCase() ?? "";
      // A shell puts the word on the command line as it is, so one that needs quotes is left out.
      const lines = (await suggest(ctx, [name], cli, words))
        .filter(([word]) => word.toLowerCase().startsWith(start) && shellQuote(word) === word)
        .map(([word, description]) => `${word}\t${oneLine(description)}`);
      if (lines.length > 0) await ctx.print(lines.join("\n"));
    },
  });
}
