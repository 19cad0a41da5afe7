// `overkit fleet` and the `fleet` executable are the same group of verbs.
import type { CommandGroup } from "../../../core/command.ts";

export default {
  summary: "See your other machines, move them between accounts and start sessions on them",
  examples: ["fleet add mini", "fleet", "fleet remote start mini 'Fix the flaky test' --dir ~/app"],
  expand: (_ctx, argv) => (argv.length === 0 || argv[0] === "--json" ? ["list", ...argv] : undefined),
  verbs: {
    list: () => import("../fleet/list.ts"),
    add: () => import("../fleet/add.ts"),
    remove: () => import("../fleet/remove.ts"),
    swap: () => import("../fleet/swap.ts"),
    login: () => import("../fleet/login.ts"),
    remote: () => import("../fleet/remote.ts"),
    terminal: () => import("../fleet/terminal.ts"),
  },
} satisfies CommandGroup;
