import { numberSetting } from "../../core/settings.ts";

export const KEYRING_SECONDS = numberSetting(
  {
    key: "tokens.keyringSeconds",
    description: "How long to wait for the Secret Service, which may ask you to unlock it",
    default: 30,
  },
  1,
  600,
);
