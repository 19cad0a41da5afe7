import type { CommandGroup } from "../../../core/command.ts";

export default {
  summary: "Choose accounts for the projects of a program that starts Claude Code itself, such as bb",
  examples: ["cswap project list", "cswap project use bb:123 work --json"],
  verbs: {
    list: () => import("./project/list.ts"),
    use: () => import("./project/use.ts"),
    decide: () => import("./project/decide.ts"),
  },
} satisfies CommandGroup;
