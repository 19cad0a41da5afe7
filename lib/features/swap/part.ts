import { readSetting } from "../../core/settings.ts";
import type { Part } from "../../services/installer/part.ts";
import { INSTANT_SWAP } from "./settings.ts";

const NOTICE =
  "Instant swap is on: when a limit stops a session, it carries on with another of your accounts. " +
  "To turn that off, type /swap auto instant off in Claude Code.";

export const instantSwapPart: Part = {
  name: "Instant swap",
  afterInstall: (ctx) => (readSetting(ctx, INSTANT_SWAP) ? [NOTICE] : []),
};
