// Everything that install sets up, in this order, and that uninstall undoes, in the reverse.

import { routingPart } from "../../features/guards/part.ts";
import { nightPart } from "../../features/overnight/part.ts";
import { lostMappings } from "../../features/projects/status.ts";
import { subagentsPart } from "../../features/subagents/part.ts";
import { instantSwapPart } from "../../features/swap/settings.ts";
import { tokensPart } from "../../features/tokens/store.ts";
import { sourcePart } from "../../features/update/source.ts";
import type { Part } from "../../services/installer/part.ts";
import { fleetPart } from "../../services/remote/environment.ts";
import { schedulerPart } from "../../services/scheduler/part.ts";
import { loopGuardPart, pluginPart, statuslinePart } from "./claude.ts";
import { codexPart } from "./codex/part.ts";
import { openClawPart, portableSkillPart } from "./codex/policy.ts";
import { loginsPart } from "./data.ts";
import { commandsPart, completionsPart, programPart, shellPart } from "./program.ts";

export const PARTS: Part[] = [
  programPart,
  commandsPart,
  sourcePart,
  // Whatever refers to an executable comes after this line.
  pluginPart,
  loopGuardPart,
  statuslinePart,
  routingPart,
  completionsPart,
  shellPart,
  codexPart,
  portableSkillPart,
  openClawPart,
  instantSwapPart,
  schedulerPart,
  fleetPart,
  subagentsPart,
  nightPart,
  { name: "Projects", beforeUninstall: lostMappings },
  // Last, so that the summary ends with what to do next.
  loginsPart,
  // It only purges. Purging runs backwards, so a locked keyring stops it before any login is deleted.
  tokensPart,
];
