import { choiceSetting, switchSetting } from "../../core/settings.ts";

export const ALLOW_SETTINGS_KEY = switchSetting({
  key: "runner.allowSettingsKey",
  description: "Run subagents and night jobs even if Claude Code's settings name an API key, which is then billed",
  default: false,
});

export const ALLOW_ACCOUNT_SWITCH = switchSetting({
  key: "runner.allowAccountSwitch",
  description: "Pass --allow-account-switch when a subagent or night job continues its conversation",
  default: false,
});

export const RUN_CLIENT = choiceSetting({
  key: "runner.client",
  description: "Who runs subagents and night jobs that name no client. codex and any send their work to OpenAI",
  default: "claude",
  choices: ["claude", "codex", "any"],
});

export const ASK_BEFORE_CODEX = switchSetting({
  key: "runner.askBeforeCodex",
  description: "Have Claude Code ask you before its model sends a subagent, a night job or a review to OpenAI",
  default: true,
});
