// Everything that `overkit doctor` looks at, in the order of its report and of its repairs.
import type { Check } from "../../services/installer/problem.ts";

export const CHECKS: Check[] = [
  { name: "Clients", load: () => import("./checks/clients.ts") },
  { name: "Settings", load: () => import("./checks/settings.ts") },
  { name: "Install", load: () => import("./checks/install.ts") },
  { name: "Old tools", load: () => import("./checks/old-tools.ts") },
  { name: "Commands", load: () => import("./checks/commands.ts") },
  { name: "Hooks", load: () => import("./checks/hooks.ts") },
  { name: "At a limit", load: () => import("./checks/route.ts") },
  { name: "Statusline", load: () => import("./checks/statusline.ts") },
  { name: "Failures", load: () => import("./checks/failures.ts") },
  { name: "Logins", load: () => import("./checks/logins.ts") },
  { name: "Shared links", load: () => import("./checks/links.ts") },
  { name: "Overrides", load: () => import("./checks/overrides.ts") },
  { name: "Scheduler", load: () => import("./checks/scheduler.ts") },
  { name: "Sessions", load: () => import("./checks/sessions.ts") },
  { name: "Instructions", load: () => import("./checks/instructions.ts") },
  { name: "Projects", load: () => import("./checks/projects.ts") },
  { name: "Codex", load: () => import("./checks/codex.ts") },
  { name: "Tokens", load: () => import("./checks/tokens.ts") },
  { name: "Fleet", load: () => import("./checks/fleet.ts") },
  { name: "Night queue", load: () => import("./checks/overnight.ts") },
];
