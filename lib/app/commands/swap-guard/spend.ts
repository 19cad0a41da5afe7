import { defineCommand } from "../../../core/command.ts";
import { printSpend, SPEND_FLAGS } from "../../../features/spend/print.ts";

export default defineCommand({
  summary: "Show what your usage would cost at API list prices, against what your plans cost",
  examples: [
    "swap-guard spend",
    "swap-guard spend --days 30 --by project",
    "swap-guard spend --limits",
    "swap-guard spend --plans",
    "swap-guard spend --all --html spend.html",
  ],
  args: SPEND_FLAGS,
  run: (ctx, { args }) => printSpend(ctx, args),
});
