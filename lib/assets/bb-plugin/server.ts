// Runs inside bb's Node server.
import { setTimeout as sleep } from "node:timers/promises";
import type { BbPluginApi } from "@get-bb/plugin-sdk";
import { serveCommands } from "./commands.ts";
import { Cswap } from "./cswap.ts";
import { servePage } from "./overview.ts";
import { Projects } from "./projects.ts";
import { SETTINGS, type Settings } from "./settings.ts";
import { watchTurns } from "./turns.ts";
import { serveUsagePanel } from "./usage-panel.ts";
import { CHANGED } from "./view.ts";

export function startPlugin(bb: BbPluginApi, env: NodeJS.ProcessEnv): void {
  const defined = bb.settings.define(SETTINGS);
  const settings = (): Promise<Settings> => defined.get();
  const cswap = new Cswap(settings, env);
  const projects = new Projects(bb, cswap);
  watchTurns(bb, projects, settings);
  serveUsagePanel(bb, cswap);
  servePage(bb, cswap, projects);
  serveCommands(bb, cswap, projects);
  bb.background.service("refresh", {
    async start(signal) {
      while (!signal.aborted) {
        await Promise.all([projects.notNew(), cswap.list({}), projects.followMappings()]).catch((error: Error) =>
          bb.log.warn(error.message),
        );
        bb.realtime.publish(CHANGED, {});
        const minutes = Math.min(1440, Math.max(3, (await settings()).refreshMinutes));
        await sleep(minutes * 60_000, undefined, { signal }).catch(() => undefined);
      }
    },
  });
}

export default function plugin(bb: BbPluginApi): void {
  startPlugin(bb, process.env);
}
