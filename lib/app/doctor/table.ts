// Everything that `overkit doctor` looks at, in the order of its report and of its repairs.

import type { DoctorCheck } from "../../services/installer/part.ts";
import { examineLinks, examineLogins, examineTokens } from "./checks/accounts.ts";
import {
  examineDatabases,
  examineFailures,
  examineFleet,
  examineNights,
  examineSandbox,
  examineScheduler,
} from "./checks/background.ts";
import { examineClients, examineCodex } from "./checks/clients.ts";
import { examineCommands, examineHooks, examineInstall, examineOldTools, examineStatusline } from "./checks/install.ts";
import { examineProjects } from "./checks/projects.ts";
import { describeRoute, examineSessions } from "./checks/sessions.ts";
import { examineInstructions, examineOverrides, examineSettings } from "./checks/settings.ts";

export const CHECKS: DoctorCheck[] = [
  { name: "Clients", examine: examineClients },
  { name: "Settings", examine: examineSettings },
  { name: "Databases", examine: examineDatabases },
  { name: "Install", examine: examineInstall },
  { name: "Old tools", examine: examineOldTools },
  { name: "Commands", examine: examineCommands, needsInstall: true },
  { name: "Hooks", examine: examineHooks, needsInstall: true },
  { name: "At a limit", examine: (ctx) => ({ summary: describeRoute(ctx), problems: [] }), needsInstall: true },
  { name: "Statusline", examine: examineStatusline },
  { name: "Failures", examine: examineFailures },
  { name: "Logins", examine: examineLogins },
  { name: "Shared links", examine: examineLinks },
  { name: "Overrides", examine: examineOverrides },
  { name: "Scheduler", examine: examineScheduler, needsInstall: true },
  { name: "Sessions", examine: examineSessions },
  { name: "Instructions", examine: examineInstructions },
  { name: "Projects", examine: examineProjects },
  { name: "Codex", examine: examineCodex, needsInstall: true },
  { name: "Tokens", examine: examineTokens },
  { name: "Fleet", examine: examineFleet },
  { name: "Night queue", examine: examineNights },
  { name: "Sandbox", examine: examineSandbox },
];
