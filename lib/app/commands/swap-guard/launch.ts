import { defineCommand } from "../../../core/command.ts";
import { launchHere } from "../../launch/launcher.ts";

export default defineCommand({
  summary: "Run Claude Code, and start the next session after a handoff; the shell's `claude` calls this",
  examples: ["swap-guard launch -- --model opus"],
  passthrough: true,
  run: (ctx, { rest }) => launchHere(ctx, rest),
});
