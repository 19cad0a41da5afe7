// Everything that install sets up, in this order, and that uninstall undoes, in the reverse.

import { routingPart } from "../../features/guards/part.ts";
import { herdPart } from "../../features/subagents/part.ts";
import { instantSwapPart } from "../../features/swap/settings.ts";
import { tokensPart } from "../../features/tokens/part.ts";
import { sourcePart } from "../../features/update/record.ts";
import type { Part } from "../../services/installer/part.ts";
import { fleetPart } from "../../services/remote/environment.ts";
import { schedulerPart } from "../../services/scheduler/part.ts";
import { codexPart } from "./codex/part.ts";
import { openClawPart, portableSkillPart } from "./codex/portable.ts";
import { completionsPart } from "./completions.ts";
import { loginsPart } from "./logins.ts";
import { loopGuardPart, pluginPart } from "./plugin.ts";
import { commandsPart, programPart } from "./program.ts";
import { shellPart } from "./shell.ts";
import { statuslinePart } from "./statusline.ts";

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
  herdPart,
  // Last, so that the summary ends with what to do next.
  loginsPart,
  // It only purges. Purging runs backwards, so a locked keyring stops it before any login is deleted.
  tokensPart,
];
