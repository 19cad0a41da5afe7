// A launch agent. It runs in the user's login session, where the keychain is open.
import { join } from "node:path";
import type { Context } from "../../core/context.ts";
import { runTool, runToolOrThrow, type Scheduler, succeeds } from "./scheduler.ts";

const LABEL = "dev.overkit.tick";
const DOMAIN = `gui/${process.getuid?.()}`;

export const launchd: Scheduler = {
  name: "launchd",
  isAvailable: (ctx) => succeeds(ctx, ["launchctl", "print", DOMAIN]),
  files: (ctx, command) => ({ [agentPath(ctx)]: propertyList(command) }),
  async register(ctx) {
    // launchd refuses a label that it has already loaded.
    await launchd.unregister(ctx);
    await runToolOrThrow(ctx, ["launchctl", "bootstrap", DOMAIN, agentPath(ctx)]);
  },
  isRegistered: (ctx) => succeeds(ctx, ["launchctl", "print", `${DOMAIN}/${LABEL}`]),
  unregister: (ctx) => unloadAgent(ctx, LABEL),
};

/** It does no harm when no such agent is loaded. */
export async function unloadAgent(ctx: Context, label: string): Promise<void> {
  await runTool(ctx, ["launchctl", "bootout", `${DOMAIN}/${label}`]);
}

export function agentsFolder(ctx: Context): string {
  return join(ctx.paths.home, "Library/LaunchAgents");
}

function agentPath(ctx: Context): string {
  return join(agentsFolder(ctx), `${LABEL}.plist`);
}

// AbandonProcessGroup lets a worker that a tick starts, which may be renewing a login, outlive the tick.
function propertyList(command: string[]): string {
  return `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Label</key>
  <string>${LABEL}</string>
  <key>ProgramArguments</key>
  <array>
${command.map((word) => `    <string>${Bun.escapeHTML(word)}</string>`).join("\n")}
  </array>
  <key>StartInterval</key>
  <integer>60</integer>
  <key>AbandonProcessGroup</key>
  <true/>
</dict>
</plist>
`;
}
