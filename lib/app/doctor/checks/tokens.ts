import type { Context } from "../../../core/context.ts";
import { plural } from "../../../core/text.ts";
import { tokenFindings } from "../../../features/tokens/findings.ts";
import { storedTokens } from "../../../features/tokens/store.ts";
import type { Diagnosis } from "../../../services/installer/problem.ts";

export default function examineTokens(ctx: Context): Diagnosis {
  const count = storedTokens(ctx).length;
  return {
    summary: count > 0 ? `${plural(count, "long-lived token")}, good for over 30 days` : undefined,
    problems: tokenFindings(ctx).map(({ problem, fix }) => ({ problem, fix: `Run: ${fix}` })),
  };
}
