// The three places where a long-lived token can be kept.
import { rmSync } from "node:fs";
import { join } from "node:path";
import type { Context } from "../../core/context.ts";
import { readText, writeAtomic } from "../../core/files.ts";
import { numberSetting, readSetting } from "../../core/settings.ts";
import { SECOND } from "../../core/time.ts";
import { deleteKeychain, readKeychain, usesKeychain, writeKeychain } from "../../os/keychain.ts";
import { callSecretService, type Keytar } from "../../os/secret-service.ts";

export const VAULT_NAMES = ["keychain", "secret-service", "file"] as const;

export type VaultName = (typeof VAULT_NAMES)[number];

export type Vault = {
  description: string;
  read(ctx: Context, key: string): Promise<string | null | undefined>;
  write(ctx: Context, key: string, token: string): Promise<void>;
  /** Throws unless the token is sure to be gone. */
  delete(ctx: Context, key: string): Promise<void>;
};

export const VAULTS: Record<VaultName, Vault> = {
  keychain: {
    description: "the keychain",
    read: (ctx, key) => readKeychain(ctx, `overkit-token-${key}`),
    write: (ctx, key, token) => writeKeychain(ctx, `overkit-token-${key}`, token),
    delete: (ctx, key) => deleteKeychain(ctx, `overkit-token-${key}`),
  },
  "secret-service": {
    description: "the Secret Service",
    read: (ctx, key) => inKeyring(ctx, (keytar) => keytar.getPassword("overkit", `token-${key}`)),
    write: (ctx, key, token) => inKeyring(ctx, (keytar) => keytar.setPassword("overkit", `token-${key}`, token)),
    async delete(ctx, key) {
      // A locked keyring seems to lack the item, and only a write shows the difference.
      await this.write(ctx, key, "deleted");
      await inKeyring(ctx, (keytar) => keytar.deletePassword("overkit", `token-${key}`));
    },
  },
  file: {
    description: "a 0600 file",
    read: async (ctx, key) => readText(tokenFile(ctx, key))?.trim(),
    write: async (ctx, key, token) => writeAtomic(tokenFile(ctx, key), token, { mode: 0o600, replaceLink: true }),
    delete: async (ctx, key) => rmSync(tokenFile(ctx, key), { force: true }),
  },
};

export const KEYRING_SECONDS = numberSetting({
  key: "tokens.keyringSeconds",
  description: "How long to wait for the Secret Service, which may ask you to unlock it",
  default: 30,
  min: 1,
  max: 600,
});

export function systemVault(ctx: Context): VaultName {
  return usesKeychain(ctx) ? "keychain" : "secret-service";
}

export function tokensFolder(ctx: Context): string {
  return join(ctx.paths.data, "tokens");
}

function tokenFile(ctx: Context, key: string): string {
  return join(tokensFolder(ctx), `${key}.token`);
}

function inKeyring<T>(ctx: Context, use: (keytar: Keytar) => Promise<T>): Promise<T> {
  return callSecretService(readSetting(ctx, KEYRING_SECONDS) * SECOND, use);
}
