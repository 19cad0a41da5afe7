import { choiceSetting, numberSetting, textSetting } from "../../core/settings.ts";

export const FIVE_HOUR_LIMIT = numberSetting({
  key: "herd.fiveHourLimit",
  description: "Start no subagent on an account at this share of its 5 hours",
  default: 90,
  min: 1,
  max: 100,
});

export const WEEKLY_LIMIT = numberSetting({
  key: "herd.weeklyLimit",
  description: "Start no subagent on an account at this share of its week",
  default: 98,
  min: 1,
  max: 100,
});

export const WHEN_SATURATED = choiceSetting({
  key: "herd.whenSaturated",
  description: "When every account is past its limits: refuse, or use one that has paid extra usage",
  default: "refuse",
  choices: ["refuse", "use"],
});

export const SUBAGENT_MODEL = textSetting({
  key: "herd.model",
  description: "A subagent's model, unless --model names one",
  default: "sonnet",
});

export const MAX_RUNNING = numberSetting({
  key: "herd.maxRunning",
  description: "The most subagents that run at once",
  default: 16,
  min: 1,
  max: 200,
});

export const TIMEOUT_MINUTES = numberSetting({
  key: "herd.timeoutMinutes",
  description: "How long a subagent may work on one message",
  default: 240,
  min: 1,
  max: 10_080,
});

export const RESET_WAIT_MINUTES = numberSetting({
  key: "herd.maxWaitMinutes",
  description: "How long a capped subagent may wait for a reset",
  default: 0,
  min: 0,
  max: 10_080,
});

export const SUBAGENT_SETTINGS = [
  FIVE_HOUR_LIMIT,
  WEEKLY_LIMIT,
  WHEN_SATURATED,
  SUBAGENT_MODEL,
  MAX_RUNNING,
  TIMEOUT_MINUTES,
  RESET_WAIT_MINUTES,
];
