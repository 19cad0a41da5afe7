import { defineCommand } from "../../../core/command.ts";
import { describeError, KitError } from "../../../core/errors.ts";
import { logFailure } from "../../../core/failures.ts";
import { postToWebhook, showOnDesktop, tidyNotification } from "../../../os/notify.ts";

const CHANNELS = { desktop: showOnDesktop, webhook: postToWebhook };
// osascript succeeds whether or not macOS shows the notification.
const HANDED_TO_MACOS =
  "Handed to macOS. If nothing appeared, allow Script Editor in System Settings, under Notifications.";

export default defineCommand({
  summary: "Send a notification to the desktop and the webhook",
  examples: ["swap-guard notify", 'swap-guard notify "Build" "All green"'],
  variadic: true,
  passthrough: true,
  async run(ctx, { words, rest }) {
    const [title = "overkit", ...body] = [...words, ...rest];
    const notification = tidyNotification({ title, body: body.join(" ") || "Notifications reach you here." });
    const outcomes = await Promise.all(
      Object.entries(CHANNELS).map(async ([name, send]) => {
        try {
          if (!(await send(ctx, notification))) return "off";
          await ctx.print(name === "desktop" && ctx.platform === "darwin" ? HANDED_TO_MACOS : `Sent to the ${name}.`);
          return "sent";
        } catch (error) {
          await logFailure(ctx, `${name} notification`, error);
          await ctx.notice(describeError(error));
          return "failed";
        }
      }),
    );
    if (outcomes.every((outcome) => outcome === "off")) {
      const fix = "Install notify-send, or run: overkit config set notify.webhook <address>";
      throw new KitError("ConfigError", "Desktop notifications are off or unavailable, and no webhook is set.", fix);
    }
    return outcomes.includes("failed") ? 1 : 0;
  },
});
