// Every key of config.toml. After a change here, run `bun scripts/settings-table.ts` to renew docs/settings.md.

import { JOINED_POOLS } from "../../accounts/routing/pools.ts";
import { INSTANT_SWAP } from "../../accounts/routing/settings.ts";
import type { Setting } from "../../core/settings.ts";
import { LOOP_GUARD, LOOP_MAX, ROUTING_GUARD, TOP_TIER } from "../../features/guards/settings.ts";
import { THRESHOLDS } from "../../features/handoff/thresholds.ts";
import { NIGHTS_ENABLED } from "../../features/overnight/settings.ts";
import { PROJECT_MODEL, PROJECT_STRATEGY, PROJECT_SWITCH_AT } from "../../features/projects/settings.ts";
import { OWN_PLANS, OWN_PRICES } from "../../features/spend/settings.ts";
import { SUBAGENT_SETTINGS } from "../../features/subagents/settings.ts";
import {
  AUTO_SWAP,
  COOLDOWN,
  HYSTERESIS,
  INCLUDE_API_KEYS,
  INTERVAL,
  MODEL,
  STRATEGY,
  THRESHOLD,
  UNHEALTHY_TICKS,
} from "../../features/swap/auto/settings.ts";
import {
  MAX_WAIT_MINUTES,
  RESUME_AFTER_RESET,
  RETRY_SERVER_ERRORS,
  TELL_MODEL,
  WAKES_PER_HOUR,
} from "../../features/swap/settings.ts";
import { KEYRING_SECONDS } from "../../features/tokens/vaults.ts";
import { NOTIFY_DESKTOP, NOTIFY_FORMAT, NOTIFY_WEBHOOK } from "../../os/notify.ts";
import { DEADLINE_SECONDS, SPREAD_CAPS } from "../../services/remote/machines.ts";
import {
  ALLOW_ACCOUNT_SWITCH,
  ALLOW_SETTINGS_KEY,
  ASK_BEFORE_CODEX,
  RUN_CLIENT,
} from "../../services/runner/settings.ts";
import { KEEPALIVE, LOGIN_WARNINGS, TICK_ENABLED } from "../../services/scheduler/tick.ts";
import { STATUSLINE_ASCII, STATUSLINE_LAYOUT } from "../../views/statusline/layout.ts";
import { STATUSLINE_COMMAND, STATUSLINE_HIDE, STATUSLINE_USE } from "../../views/statusline/settings.ts";

export const SETTINGS: Setting[] = [
  AUTO_SWAP,
  THRESHOLD,
  INTERVAL,
  COOLDOWN,
  HYSTERESIS,
  STRATEGY,
  INCLUDE_API_KEYS,
  UNHEALTHY_TICKS,
  MODEL,
  TELL_MODEL,
  ROUTING_GUARD,
  TOP_TIER,
  LOOP_GUARD,
  LOOP_MAX,
  DEADLINE_SECONDS,
  SPREAD_CAPS,
  THRESHOLDS,
  NOTIFY_DESKTOP,
  NOTIFY_FORMAT,
  NOTIFY_WEBHOOK,
  NIGHTS_ENABLED,
  JOINED_POOLS,
  PROJECT_STRATEGY,
  PROJECT_SWITCH_AT,
  PROJECT_MODEL,
  OWN_PRICES,
  OWN_PLANS,
  INSTANT_SWAP,
  WAKES_PER_HOUR,
  RESUME_AFTER_RESET,
  MAX_WAIT_MINUTES,
  RETRY_SERVER_ERRORS,
  TICK_ENABLED,
  KEEPALIVE,
  LOGIN_WARNINGS,
  RUN_CLIENT,
  ASK_BEFORE_CODEX,
  ALLOW_SETTINGS_KEY,
  ALLOW_ACCOUNT_SWITCH,
  ...SUBAGENT_SETTINGS,
  STATUSLINE_USE,
  STATUSLINE_COMMAND,
  STATUSLINE_LAYOUT,
  STATUSLINE_ASCII,
  STATUSLINE_HIDE,
  KEYRING_SECONDS,
];
