import { type AccountRef, readMoves } from "../../../accounts/logins/moves.ts";
import { reconcile } from "../../../accounts/logins/reconcile.ts";
import { defineCommand, JSON_FLAG, parseInteger } from "../../../core/command.ts";
import { printJson } from "../../../core/json.ts";
import { oneLine, paintFor, table } from "../../../core/text.ts";
import { formatDate, formatTime, isoSeconds } from "../../../core/time.ts";

export default defineCommand({
  summary: "Show each change of account and its reason, newest first",
  examples: ["cswap history", "cswap history --limit 100 --json"],
  args: { limit: { type: "string", alias: "n", default: "20", description: "How many to show" }, ...JSON_FLAG },
  async run(ctx, { args }) {
    const limit = parseInteger("--limit", args.limit, { min: 1, max: 100_000 });
    await reconcile(ctx);
    const moves = readMoves(ctx, { limit });
    if (args.json) {
      const accountJson = (one?: AccountRef): object | null => (one ? { ...one, id: undefined } : null);
      const rows = moves.map((move) => ({
        ...move,
        at: isoSeconds(move.at),
        from: accountJson(move.from),
        to: accountJson(move.to),
      }));
      return await printJson(ctx, { moves: rows });
    }
    const paint = paintFor(ctx);
    const name = (one?: AccountRef): string => (one ? oneLine(one.alias ?? one.email) : "none");
    const rows = moves.map(({ at, from, to, trigger, reason, subject }) => [
      paint("dim", `${formatDate(at)} ${formatTime(at)}`),
      `${name(from)} → ${paint("bold", name(to))}`,
      trigger === "auto" ? "auto-swap" : trigger,
      paint("dim", oneLine(subject ? `${subject}: ${reason}` : reason)),
    ]);
    await ctx.print(table(rows, ctx.columns()) || "No switches yet.");
  },
});
