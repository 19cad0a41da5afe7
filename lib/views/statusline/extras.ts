// What other jobs add below the accounts.

import { reviewSettings } from "../../app/settings/warning.ts";
import type { Context } from "../../core/context.ts";
import type { Paint } from "../../core/text.ts";
import { DAY, MINUTE } from "../../core/time.ts";
import { fleetText } from "../../features/fleet/tally.ts";
import { spendText } from "../../features/spend/status.ts";
import { lastMoveText } from "../../features/swap/last-move.ts";
import { updateText } from "../../features/update/status.ts";
import type { Surroundings } from "./background.ts";
import { codexRows } from "./codex-rows.ts";

export type Extra = {
  /** Names it in the `statusline.hide` setting. SWAP_HIDE_<NAME>=1 hides it too. A hidden extra is not refreshed. */
  name: string;
  /** Whether each line of it gets a row. The others share the last row, where the later ones give way first. */
  ownRow?: boolean;
  /**
   * Runs on every render, so it reads one note and no more. Import it statically, from a file that imports only
   * lib/core: each further module that a render loads costs it time. Pass text from elsewhere through `oneLine`.
   */
  text(ctx: Context, paint: Paint, surroundings?: Surroundings): string | undefined | Promise<string | undefined>;
  /** Renews that note, in the background process, from a module that exports the work as its default. */
  refresh?: { everyMs: number; load(): Promise<{ default: (ctx: Context) => Promise<unknown> }> };
};

export const EXTRAS: Extra[] = [
  {
    name: "codex",
    ownRow: true,
    text: codexRows,
    refresh: { everyMs: 2 * MINUTE, load: () => import("../../accounts/codex/refresh.ts") },
  },
  {
    name: "fleet",
    ownRow: true,
    text: fleetText,
    refresh: { everyMs: 10 * MINUTE, load: () => import("../../features/fleet/survey.ts") },
  },
  {
    name: "config",
    text: async (ctx, paint) =>
      (await reviewSettings(ctx)).problem && paint("yellow", "⚠ mistake in config.toml: run overkit config"),
  },
  { name: "move", text: lastMoveText },
  {
    name: "spend",
    text: spendText,
    refresh: { everyMs: 15 * MINUTE, load: () => import("../../features/spend/refresh.ts") },
  },
  {
    name: "update",
    text: (ctx, paint, surroundings) => updateText(ctx, paint, surroundings?.latestVersion),
    refresh: { everyMs: DAY, load: () => import("../../features/update/check.ts") },
  },
];
