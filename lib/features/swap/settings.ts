import { INSTANT_SWAP } from "../../accounts/routing/settings.ts";
import { numberSetting, readSetting, switchSetting } from "../../core/settings.ts";
import type { Part } from "../../services/installer/part.ts";

export const WAKES_PER_HOUR = numberSetting({
  key: "swap.wakesPerHour",
  description: "How often an hour a session may be woken after a swap",
  default: 6,
  min: 0,
  max: 60,
});

export const RESUME_AFTER_RESET = switchSetting({
  key: "swap.resumeAfterReset",
  description: "When no account has room, wait and carry on once one has",
  default: true,
});

export const MAX_WAIT_MINUTES = numberSetting({
  key: "swap.maxWaitMinutes",
  description: "The longest that a session waits for room",
  default: 300,
  min: 1,
  max: 1440,
});

export const RETRY_SERVER_ERRORS = switchSetting({
  key: "swap.retry",
  description: "Carry on after a server error: wait 30 s, 2 min, 5 min, at most 3 times an hour",
  default: false,
});

const NOTICE =
  "Instant swap is on: when a limit stops a session, it carries on with another of your accounts. " +
  "To turn that off, type /swap instant off in Claude Code.";

export const instantSwapPart: Part = {
  name: "Instant swap",
  afterInstall: (ctx) => (readSetting(ctx, INSTANT_SWAP) ? [NOTICE] : []),
};

export const TELL_MODEL = switchSetting({
  key: "usage.tellModel",
  description: "Give the model one line when a limit comes near, and one when it clears",
  default: true,
});
