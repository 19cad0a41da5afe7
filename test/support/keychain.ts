import { existsSync, mkdirSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { listFolder, readText, unlessMissing, writeAtomic } from "../../lib/core/files.ts";

export const SANDBOX_USER = "tester";

/** How `security` goes wrong. With "ssh" it works, except in a process that has SSH_CONNECTION set. */
export type KeychainFault = "locked" | "ssh" | "slow" | "echoes-input" | "hangs";

const CLIENT_SERVICE = "Claude Code-credentials";
const CONFIG_FOLDERS = [".claude?*", ".local/share/overkit/sign-in-*", ".local/share/overkit/homes/*"];

/** The account under which the client files its items. */
export function itemAccount(user: string = SANDBOX_USER): string {
  return /^[a-zA-Z0-9._-]+$/.test(user) ? user : "claude-code-user";
}

/** The name of the client's item for a config folder, or for the default profile. */
export function clientService(dir?: string): string {
  return CLIENT_SERVICE + (dir ? `-${Bun.SHA256.hash(dir.normalize("NFC"), "hex").slice(0, 8)}` : "");
}

function accessTokenIn(value = ""): string | undefined {
  return /^{"claudeAiOauth":.*?"accessToken":"([\w-]+)"/.exec(value)?.[1];
}

/** The items behind the stand-in `security`, one file each. */
export class Keychain {
  private readonly items: string;
  /** Has an empty file for each access token that the default item has lost, dated then. */
  readonly replacedTokens: string;

  constructor(
    private readonly folder: string,
    user: string = SANDBOX_USER,
  ) {
    this.items = join(folder, "items", encodeURIComponent(user));
    this.replacedTokens = join(folder, "replaced");
    for (const path of [this.items, this.replacedTokens]) mkdirSync(path, { recursive: true });
  }

  get fault(): KeychainFault | undefined {
    return (readText(join(this.folder, "fault")) || undefined) as KeychainFault | undefined;
  }

  set fault(fault: KeychainFault | undefined) {
    writeAtomic(join(this.folder, "fault"), fault ?? "", { durable: false });
  }

  /** Keeps the item of each config folder in `home` in the file that Claude Code for Linux reads, so that both see it. */
  shareWithClient(home: string): void {
    writeAtomic(`${this.items}.home`, home, { durable: false });
  }

  /** When the default profile's item last lost this access token to a write, or 0 if it never did. */
  replacedAt(accessToken: string): number {
    return statSync(join(this.replacedTokens, accessToken), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  }

  services(): string[] {
    const own = listFolder(this.items).filter((name) => !name.endsWith(".tmp"));
    const shared = [...this.clientFiles()].filter(([, path]) => existsSync(path));
    return [...own.map(decodeURIComponent), ...shared.map(([service]) => service)];
  }

  read(service: string): string | undefined {
    return readText(this.item(service));
  }

  write(service: string, value: string): void {
    const old = service === CLIENT_SERVICE && accessTokenIn(this.read(service));
    if (old) writeFileSync(join(this.replacedTokens, old), "");
    writeAtomic(this.item(service), value, { durable: false, mode: 0o600 });
  }

  delete(service: string): void {
    rmSync(this.item(service), { force: true });
  }

  /** The file that holds the item, or would. */
  item(service: string): string {
    const own = join(this.items, encodeURIComponent(service));
    const shared = this.clientFiles().get(service);
    // An item can be older than its folder.
    if (shared) unlessMissing(() => renameSync(own, shared));
    return shared ?? own;
  }

  private clientFiles(): Map<string, string> {
    const home = readText(`${this.items}.home`);
    if (!home) return new Map();
    const scan = { cwd: home, absolute: true, dot: true, onlyFiles: false };
    const dirs = CONFIG_FOLDERS.flatMap((pattern) => [...new Bun.Glob(pattern).scanSync(scan)]);
    const folders = dirs.filter((dir) => !/\.(json|lock|tmp)/.test(basename(dir)));
    return new Map(
      [undefined, ...folders].map((dir) => [clientService(dir), `${dir ?? `${home}/.claude`}/.credentials.json`]),
    );
  }
}
