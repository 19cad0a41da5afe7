import { switchSetting } from "../../core/settings.ts";

export const INSTANT_SWAP = switchSetting({
  key: "swap.instant",
  description: "When a limit or a dead login stops a session, switch to an account with room and carry on",
  default: true,
});
