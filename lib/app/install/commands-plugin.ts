// A second plugin, made of function hooks. It is kept apart so that a client which rejects those loses nothing else.
import { version } from "../../../package.json";
import index from "../../assets/commands-plugin/index.js" with { type: "text" };
import loopGuard from "../../assets/commands-plugin/loop-guard.js" with { type: "text" };
import readings from "../../assets/commands-plugin/readings.js" with { type: "text" };
import register from "../../assets/commands-plugin/register.js" with { type: "text" };
import { formatJson } from "../../core/json.ts";

const manifest = {
  name: "overkit-commands",
  version,
  description: "Shows the answers to overkit's slash commands as plain output",
  author: { name: "overkit" },
};

export const COMMANDS_PLUGIN: Record<string, string> = {
  "overkit-commands/.claude-plugin/plugin.json": `${formatJson(manifest)}\n`,
  "overkit-commands/hooks/hooks.json": `${formatJson({ modules: ["./index.js"] })}\n`,
  "overkit-commands/hooks/index.js": index,
  "overkit-commands/hooks/loop-guard.js": loopGuard,
  "overkit-commands/hooks/readings.js": readings,
  "overkit-commands/hooks/register.js": register,
};
