import { defineCommand } from "../../../core/command.ts";
import { inTerminalOn } from "../../../features/fleet/terminal.ts";
import { HOST_ARGUMENT, resolveMachine } from "../../../services/remote/machines.ts";

export default defineCommand({
  summary: "Sign in to an account again on another machine, from this terminal",
  examples: ["fleet login mini work"],
  args: {
    ...HOST_ARGUMENT,
    account: { type: "positional", required: true, description: "Its number, alias or email on that machine" },
  },
  run: (ctx, { args }) => inTerminalOn(ctx, resolveMachine(ctx, args.host), { kind: "login", subject: args.account }),
});
