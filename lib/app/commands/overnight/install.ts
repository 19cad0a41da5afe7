import { existsSync } from "node:fs";
import { parseInvocation } from "../../../core/cli.ts";
import { defineCommand } from "../../../core/command.ts";
import { KitError } from "../../../core/errors.ts";
import { writeAtomic } from "../../../core/files.ts";
import { saveSetting } from "../../../core/save-setting.ts";
import { readSetting } from "../../../core/settings.ts";
import { printable, shownPath } from "../../../core/text.ts";
import { formatWindow } from "../../../features/overnight/calendar.ts";
import { configPath, readConfig, startingToml } from "../../../features/overnight/config.ts";
import { NIGHTS_ENABLED } from "../../../features/overnight/settings.ts";
import { finishParts, hasChanges, inspectParts } from "../../../services/installer/engine.ts";
import { schedulerPart } from "../../../services/scheduler/part.ts";
import { TICK_ENABLED } from "../../../services/scheduler/tick.ts";
import { PARTS } from "../../install/table.ts";
import { takeOverNights } from "../../migrate/claude-overnight.ts";
import { startBackup } from "../../migrate/steps.ts";
import install from "../overkit/install.ts";

export default defineCommand({
  summary: "Have batches start by themselves, and take over from claude-overnight",
  examples: ["overnight install"],
  async run(ctx) {
    const settings = readConfig(ctx);
    if (!readSetting(ctx, TICK_ENABLED)) {
      const fix = `Run: overkit config set ${TICK_ENABLED.key} true`;
      throw new KitError("ConfigError", "Batches are started by overkit's background tasks, which are off.", fix);
    }
    // The scheduler entry and /queue are parts of `overkit install`, which changes only what is missing.
    if (hasChanges(await inspectParts(ctx, PARTS))) await install.run(ctx, parseInvocation(install, []));
    else await finishParts(ctx, [schedulerPart]);
    if (!existsSync(configPath(ctx))) writeAtomic(configPath(ctx), startingToml());
    await saveSetting(ctx, NIGHTS_ENABLED, true);
    const backup = startBackup(ctx);
    for (const { what, run } of takeOverNights(ctx))
      await ctx.print(printable([`claude-overnight: ${what}`, ...((await run(backup)) ?? [])].join("\n")));
    const file = shownPath(ctx, configPath(ctx));
    await ctx.print(`Queued jobs run ${formatWindow(settings)}. The settings are in ${file}.`);
  },
});
