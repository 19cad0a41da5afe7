import { switchSetting } from "../../core/settings.ts";

export const NIGHTS_ENABLED = switchSetting({
  key: "overnight.enabled",
  description: "Start the night queue in its window. `overnight install` turns this on",
  default: false,
});
