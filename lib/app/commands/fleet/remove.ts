import { defineCommand } from "../../../core/command.ts";
import { forgetMachine } from "../../../features/fleet/survey.ts";
import { closeSharedConnection } from "../../../os/ssh.ts";
import { changeMachines, HOST_ARGUMENT, resolveMachine } from "../../../services/remote/machines.ts";

export default defineCommand({
  summary: "Forget a machine. Nothing on it changes",
  examples: ["fleet remove mini"],
  args: HOST_ARGUMENT,
  async run(ctx, { args }) {
    const host = resolveMachine(ctx, args.host);
    await changeMachines(ctx, (hosts) => hosts.filter((other) => other !== host));
    forgetMachine(ctx, host);
    await closeSharedConnection(ctx, host);
    await ctx.print(`Removed ${host}.`);
  },
});
