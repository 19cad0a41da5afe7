import { numberSetting, switchSetting } from "../../core/settings.ts";

export const DEADLINE_SECONDS = numberSetting(
  { key: "fleet.deadlineSeconds", description: "How long to wait for another machine's answer", default: 8 },
  1,
  120,
);

export const SPREAD_CAPS = switchSetting({
  key: "fleet.spreadCaps",
  description: "When an account reaches a limit here, move the other machines off it too",
  default: true,
});
