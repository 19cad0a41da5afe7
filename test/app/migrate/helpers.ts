import { cpSync, lstatSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { readRoster } from "../../../lib/accounts/logins/roster.ts";
import { contextIn } from "../../support/context.ts";
import { readCredentials, writeCredentials } from "../../support/logins.ts";
import type { Sandbox } from "../../support/sandbox.ts";

export const SAMPLES = join(import.meta.dir, "../../fixtures/claude-swap");
export const STORE = ".local/share/claude-swap";
export const BACKUPS = ".local/share/overkit/moved-in";

/** A store and a live login, as the real claude-swap left them. */
export function withClaudeSwap(box: Sandbox, store = STORE) {
  cpSync(join(SAMPLES, "store"), box.path(store), { recursive: true });
  box.write(".claude.json", readFileSync(join(SAMPLES, "live/.claude.json")));
  writeCredentials(box, JSON.parse(readFileSync(join(SAMPLES, "live/.claude/.credentials.json"), "utf8")));
}

export const base64 = (value: object) => Buffer.from(JSON.stringify(value)).toString("base64");

/** A line for each account: its names, and the longest-lived secret in the place where a client would read it. */
export function accountLines(box: Sandbox) {
  const { accounts, live } = readRoster(contextIn(box));
  return accounts.map((account) => {
    const tokens = readCredentials(box, account === live ? undefined : account.home)?.claudeAiOauth;
    const secret =
      tokens?.refreshToken ?? tokens?.accessToken ?? box.readJson(`${account.home}/.claude.json`).primaryApiKey;
    const marks = [account === live && "live", account.disabled && "disabled"];
    return [account.number, account.alias, account.email, secret, ...marks].filter(Boolean).join(" ");
  });
}

export const SAMPLE_ACCOUNTS = [
  "1 work work@example.com fake-refresh-1 live",
  "2 personal personal@example.com fake-refresh-2",
  "3 side side@example.com fake-refresh-3-2",
  "4 api-key-4@token.local sk-ant-api03-fake-key-4",
  "5 setup-token-5@token.local sk-ant-oat01-fake-setup-5 disabled",
];

/** The files under a folder that hold a token, plain or in base64. */
export function filesWithTokens(box: Sandbox, folder: string) {
  return readdirSync(box.path(folder), { recursive: true, encoding: "utf8" }).filter((name) => {
    if (!lstatSync(box.path(folder, name)).isFile()) return false;
    const text = box.read(join(folder, name));
    return /refreshToken"|sk-ant-/.test(text + Buffer.from(text, "base64").toString());
  });
}

export const pythonLauncher = (module: string) => `#!/venv/bin/python\nimport sys\nfrom ${module}.cli import main\n`;
