// `cswap config` is `overkit config`, with the one verb of claude-swap's that it lacks.
import { type CommandGroup, defineCommand, verbsOf } from "../../../core/command.ts";
import config from "../overkit/config.ts";

const path = defineCommand({
  summary: "Print the path of the settings file",
  examples: ["cswap config path"],
  run: (ctx) => ctx.print(ctx.paths.settings),
});

export default {
  ...config,
  examples: ["cswap config", "cswap config set autoswitch.threshold 85"],
  verbs: { ...config.verbs, ...verbsOf({ path }) },
} satisfies CommandGroup;
