// The statusline's segments that features supply. STATUSLINE_TASKS refreshes what they read.

import { unacknowledgedDamage } from "../../core/damage.ts";
import { fleetText } from "../../features/fleet/tally.ts";
import { unreadText } from "../../features/overnight/unread.ts";
import { planText } from "../../features/plan/segment.ts";
import { hasMappings } from "../../features/projects/file.ts";
import { spendText } from "../../features/spend/summary.ts";
import { lastMoveText } from "../../features/swap/last-move.ts";
import { updateText } from "../../features/update/status.ts";
import { codexRows } from "../../views/statusline/codex-rows.ts";
import type { Extra } from "../../views/statusline/render.ts";
import { reviewSettings } from "../settings/warning.ts";

export const EXTRAS: Extra[] = [
  { name: "codex", text: codexRows },
  { name: "fleet", text: fleetText },
  {
    name: "mapping",
    text: async (ctx, paint, input) =>
      hasMappings(ctx) ? (await import("../../features/projects/status.ts")).mappingText(ctx, paint, input) : undefined,
  },
  {
    name: "config",
    text: async (ctx, paint) =>
      (await reviewSettings(ctx)).problem && paint("yellow", "⚠ mistake in config.toml: run overkit config"),
  },
  { name: "overnight", text: unreadText },
  {
    name: "damage",
    text: (ctx, paint) => {
      const [damage] = unacknowledgedDamage(ctx);
      return damage && paint("yellow", `⚠ ${damage.database}.db was damaged: run overkit doctor`);
    },
  },
  { name: "move", text: lastMoveText },
  { name: "plan", text: planText },
  { name: "spend", text: spendText },
  { name: "update", text: updateText },
];
