import { activeAccount } from "../../../accounts/codex/accounts.ts";
import { defineCommand, JSON_FLAG } from "../../../core/command.ts";
import { formatJson } from "../../../core/json.ts";
import { oneLine } from "../../../core/text.ts";

export default defineCommand({
  summary: "Name the account that a new `codex` would use",
  examples: ["codex-swap which", 'CODEX_HOME="$(codex-swap which --home)" some-script'],
  args: { ...JSON_FLAG, home: { type: "boolean", description: "Print its CODEX_HOME instead" } },
  async run(ctx, { args }) {
    const { name, home } = activeAccount(ctx);
    await ctx.print(args.json ? formatJson({ name, codexHome: home }) : oneLine(args.home ? home : name));
  },
});
