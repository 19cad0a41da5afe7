import { defineCommand } from "../../../core/command.ts";
import type { Context } from "../../../core/context.ts";
import { KitError } from "../../../core/errors.ts";
import { screenOf } from "../../../core/text.ts";
import { renderMachines } from "../../../features/fleet/overview.ts";
import {
  forgetMachine,
  type MachineReport,
  surveyFleet,
  surveyMachine,
  updateTally,
} from "../../../features/fleet/survey.ts";
import { checkHost } from "../../../os/ssh.ts";
import { tailnetMachines } from "../../../os/tailscale.ts";
import { changeMachines, matchMachines, readMachines } from "../../../services/remote/machines.ts";

export default defineCommand({
  summary: "Add a machine that you can reach with an SSH key and that has overkit installed",
  examples: ["fleet add mini", "fleet add me@build.example.net"],
  args: { host: { type: "positional", required: false, description: "Its name, as you would give it to ssh" } },
  async run(ctx, { args }) {
    if (args.host === undefined) {
      throw new KitError("UsageError", "Which machine?", `Run: fleet add <host>${await suggestions(ctx)}`);
    }
    const typed = checkHost(args.host);
    const known = readMachines(ctx).find((host) => host.toLowerCase() === typed.toLowerCase());
    const host = known ?? typed;
    const report = await surveyMachine(ctx, host);
    if (report.trouble) {
      if (!known) forgetMachine(ctx, host);
      const { kind, problem, advice = "" } = report.trouble;
      throw new KitError("ProcessError", problem, advice + (kind === "unknown-name" ? await suggestions(ctx) : ""));
    }
    if (!known) await refuseSecondName(ctx, report);
    await changeMachines(ctx, (hosts) => [...new Set([...hosts, host])]);
    updateTally(ctx);
    const overview = renderMachines([report], screenOf(ctx));
    await ctx.print(`${known ? `${host} was already added` : `Added ${host}`}.\n\n${overview}`);
  },
});

async function refuseSecondName(ctx: Context, { host, seen }: MachineReport): Promise<void> {
  const same = (await surveyFleet(ctx)).find((other) => other.seen?.state.id === seen?.state.id);
  if (!same) return;
  forgetMachine(ctx, host);
  const fix = `To reach it by the new name, run: fleet remove ${same.host} && fleet add ${host}`;
  throw new KitError("ValidationError", `${host} is the machine that was added as ${same.host}.`, fix);
}

async function suggestions(ctx: Context): Promise<string> {
  const added = readMachines(ctx);
  const names = (await tailnetMachines(ctx)).filter((name) => matchMachines(added, name).length === 0);
  return names.length > 0 ? `\nOn your Tailscale network: ${names.join(", ")}` : "";
}
