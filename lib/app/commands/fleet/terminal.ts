import { attachBackground } from "../../../clients/claude/background.ts";
import { defineCommand } from "../../../core/command.ts";
import { KitError } from "../../../core/errors.ts";
import { runAttached } from "../../../core/subprocess.ts";
import { findBackground } from "../../../features/fleet/sessions.ts";
import { takeBooking } from "../../../features/fleet/terminal.ts";
import { unlockKeychain } from "../../../os/keychain.ts";
import { withInstalledEnvironment } from "../../../services/remote/environment.ts";

export default defineCommand({
  summary: "Take up the work that another machine has booked for its terminal",
  examples: [],
  hidden: true,
  async run(sshContext) {
    const ctx = withInstalledEnvironment(sshContext);
    const booking = takeBooking(ctx);
    if (!booking) throw new KitError("ValidationError", "The connection came too late.", "Try again.");
    if (booking.kind === "attach") return await attachBackground(ctx, findBackground(ctx, booking.subject));
    await unlockKeychain(ctx);
    return await runAttached(ctx, [...ctx.commandFor("swap-guard"), "login", booking.subject]);
  },
});
