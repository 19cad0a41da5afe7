import { defineCommand, JSON_FLAG } from "../../../core/command.ts";
import { versionedJson } from "../../../core/json.ts";
import { saveSetting } from "../../../core/save-setting.ts";
import { readSetting } from "../../../core/settings.ts";
import { KEEPALIVE, TICK_ENABLED } from "../../../services/scheduler/tick.ts";

export default defineCommand({
  summary: "Turn the background renewal of logins on or off, or show which it is",
  examples: ["swap-guard keepalive", "swap-guard keepalive off"],
  args: { state: { type: "positional", required: false, description: "on, off or status" }, ...JSON_FLAG },
  async run(ctx, { args }) {
    const isQuestion = args.state === undefined || args.state === "status";
    const isOn = isQuestion ? readSetting(ctx, KEEPALIVE) : await saveSetting(ctx, KEEPALIVE, args.state);
    const sentence = isOn
      ? "Keepalive is on: Claude Code checks every login every 2 hours, and renews it when due."
      : "Keepalive is off: a login is renewed only when it is used.";
    await ctx.print(args.json ? versionedJson({ keepalive: isOn }) : sentence);
    if (isOn && !readSetting(ctx, TICK_ENABLED)) {
      await ctx.notice("Background tasks are off, so it does not run. Run: overkit config set tick.enabled true");
    }
  },
});
