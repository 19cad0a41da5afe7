import { describeTwin } from "../../../accounts/codex/accounts.ts";
import { accountJson, codexGauges, renderAccount } from "../../../accounts/codex/board.ts";
import { readMeter } from "../../../accounts/codex/meter.ts";
import { refreshMeters } from "../../../accounts/codex/refresh.ts";
import { fitMeters } from "../../../accounts/usage/cards.ts";
import { activeName, codexHomes } from "../../../clients/codex/homes.ts";
import { defineCommand, JSON_FLAG } from "../../../core/command.ts";
import { formatJson } from "../../../core/json.ts";
import { screenOf } from "../../../core/text.ts";

export default defineCommand({
  summary: "Show each account's identity, login and limits",
  examples: ["codex-swap list", "codex-swap list --json --cached"],
  args: { ...JSON_FLAG, cached: { type: "boolean", description: "Show what is known, without asking Codex" } },
  async run(ctx, { args }) {
    const accounts = codexHomes(ctx);
    if (!args.cached) await refreshMeters(ctx, accounts);
    const active = activeName(ctx, accounts);
    const cards = accounts.map((account) => ({
      account,
      meter: readMeter(ctx, account),
      isActive: account.name === active,
    }));
    if (args.json) return await ctx.print(formatJson(cards.map((card) => accountJson(card, ctx.now()))));
    if (cards.length === 0)
      return await ctx.print("There is no Codex account yet. Add one: codex-swap add work --login");
    const view = screenOf(ctx);
    const meters = fitMeters(
      cards.flatMap(({ meter }) => codexGauges(meter, view.now)),
      view,
    );
    await ctx.print(cards.map((card) => renderAccount(card, { ...view, meters })).join("\n\n"));
    const twins = accounts.flatMap((account, index) => describeTwin(ctx, account, accounts.slice(0, index)) ?? []);
    if (twins.length > 0) await ctx.notice(`\n${twins.join("\n")}`);
  },
});
