import { switchSetting } from "../../core/settings.ts";

export const TICK_ENABLED = switchSetting({
  key: "tick.enabled",
  description: "Run background chores, from the system's scheduler or from session activity",
  default: true,
});

export const KEEPALIVE = switchSetting({
  key: "logins.keepalive",
  description: "Have Claude Code check every login every 2 hours, and renew it when due",
  default: true,
});

export const LOGIN_WARNINGS = switchSetting({
  key: "logins.warnings",
  description: "Notify once a day of a login that is dead or ends within 3 days",
  default: true,
});
