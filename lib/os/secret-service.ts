// The Secret Service of Linux desktops: GNOME Keyring, KWallet or KeePassXC.
import { KitError } from "../core/errors.ts";
import { SECOND } from "../core/time.ts";
import { within } from "../core/wait.ts";

export type Keytar = {
  /** Null when there is no such item, and also when the keyring is locked: the two cannot be told apart. */
  getPassword(service: string, account: string): Promise<string | null>;
  setPassword(service: string, account: string, password: string): Promise<void>;
  deletePassword(service: string, account: string): Promise<boolean>;
};

export async function callSecretService<T>(waitMs: number, use: (keytar: Keytar) => Promise<T>): Promise<T> {
  const attempt = async (): Promise<{ value: T }> => {
    // The package's own loader looks for the addon relative to the current folder, which may be anyone's project.
    return { value: await use(require(`keytar/prebuilds/${process.platform}-${process.arch}/keytar.node`)) };
  };
  // A bus that does not answer is waited on for ever.
  const result = await within(attempt(), waitMs).catch((error: Error) => {
    throw unavailable(error.message);
  });
  if (!result) throw unavailable(`no answer in ${waitMs / SECOND} s`);
  return result.value;
}

function unavailable(cause: string): KitError {
  const fix = "It needs libsecret, and an unlocked keyring on this session's D-Bus.";
  return new KitError("CredentialError", `The Secret Service cannot be used (${cause}).`, fix);
}
