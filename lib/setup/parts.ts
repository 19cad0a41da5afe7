// Everything that install sets up, in this order, and that uninstall undoes, in the reverse.

import { codexPart } from "../codex-setup/part.ts";
import { openClawPart, portableSkillPart } from "../codex-setup/portable.ts";
import { completionsPart } from "../completions/part.ts";
import { fleetPart } from "../fleet/environment.ts";
import { routingPart } from "../guards/part.ts";
import { herdPart } from "../herd/part.ts";
import { instantSwapPart } from "../swap/part.ts";
import { schedulerPart } from "../tick/part.ts";
import { tokensPart } from "../tokens/part.ts";
import { sourcePart } from "../update/record.ts";
import type { Part } from "./part.ts";
import { loginsPart } from "./parts/logins.ts";
import { loopGuardPart, pluginPart } from "./parts/plugin.ts";
import { commandsPart, programPart } from "./parts/program.ts";
import { shellPart } from "./parts/shell.ts";
import { statuslinePart } from "./parts/statusline.ts";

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
