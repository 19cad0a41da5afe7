// Checks the models, accounts and segments that a typed value names. The file itself may hold any name, such as that of
// a model which is newer than overkit.

import { numberedName } from "../../accounts/logins/account.ts";
import { accountsIfAny } from "../../accounts/logins/roster.ts";
import { JOINED_POOLS, unmatchedJoinNames } from "../../accounts/routing/pools.ts";
import { withUsage } from "../../accounts/usage/record.ts";
import { coversModel } from "../../clients/claude/limits.ts";
import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import type { Setting } from "../../core/settings.ts";
import { oneLine } from "../../core/text.ts";
import { TOP_TIER } from "../../features/guards/settings.ts";
import { PROJECT_MODEL } from "../../features/projects/settings.ts";
import { SUBAGENT_MODEL } from "../../features/subagents/settings.ts";
import { MODEL } from "../../features/swap/auto/settings.ts";
import { SEGMENTS } from "../../views/statusline/layout.ts";
import { STATUSLINE_HIDE } from "../../views/statusline/settings.ts";

/** The names in a value that fit nothing, and what the user can choose instead. */
type NameCheck = (ctx: Context, typed: string) => { unknown: string[]; noun: string; fix: string };

const FAMILIES = ["fable", "opus", "sonnet", "haiku"];

const limitedModels = models(/^all$/, "all");
// Besides Codex's models, these are Claude Code's aliases that name no one family.
const modelToRun = models(/^(default|best|opusplan)$|^(gpt|codex|o\d)/, "a Codex model such as gpt-…");

const CHECKS: Record<string, NameCheck> = {
  [MODEL.key]: limitedModels,
  [PROJECT_MODEL.key]: limitedModels,
  [TOP_TIER.key]: models(/^claude$/, "claude"),
  [SUBAGENT_MODEL.key]: modelToRun,
  "overnight.run.model": modelToRun,
  [JOINED_POOLS.key]: (ctx, typed) => {
    const accounts = accountsIfAny(ctx);
    const fix = accounts[0]
      ? `Choose from: ${accounts.map(numberedName).join(", ")}.`
      : "Register one with: overkit add";
    return { unknown: unmatchedJoinNames(typed, accounts), noun: "one account", fix };
  },
  [STATUSLINE_HIDE.key]: (_ctx, typed) => ({
    unknown: wordsOf(typed).filter((word) => !SEGMENTS.some((segment) => segment === word)),
    noun: "a segment",
    fix: `Choose from: ${SEGMENTS.join(", ")}.`,
  }),
};

export function checkNames(ctx: Context, { key }: Setting, typed: string): void {
  const found = CHECKS[key]?.(ctx, typed);
  if (!found?.unknown[0]) return;
  const message = `"${oneLine(found.unknown[0])}" does not name ${found.noun}, so ${key} was not changed.`;
  throw new KitError("ConfigError", message, found.fix);
}

function models(alsoValid: RegExp, inWords: string): NameCheck {
  return (ctx, typed) => {
    const metered = withUsage(ctx, accountsIfAny(ctx)).flatMap(({ usage }) => usage.windows);
    const families = [...FAMILIES, ...metered.flatMap(({ model }) => model ?? [])];
    const isKnown = (word: string): boolean =>
      alsoValid.test(word) || families.some((family) => coversModel(family, word));
    const fix = `Use ${FAMILIES.join(", ")}, an id of one, or ${inWords}. For any other, edit the file that holds the setting.`;
    return { unknown: wordsOf(typed).filter((word) => !isKnown(word)), noun: "a model that overkit knows", fix };
  };
}

function wordsOf(typed: string): string[] {
  return typed.toLowerCase().match(/[^\s,]+/g) ?? [];
}
