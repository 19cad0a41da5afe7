// The choices, tokens and machines that overclaude 1.5 keeps in its folder.
import { existsSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { readRoster } from "../../accounts/logins/roster.ts";
import type { Context } from "../../core/context.ts";
import { readText } from "../../core/files.ts";
import { parseJson } from "../../core/json.ts";
import type { Setting } from "../../core/settings.ts";
import { plural, shellQuote } from "../../core/text.ts";
import { SECOND } from "../../core/time.ts";
import { LOOP_GUARD, ROUTING_GUARD } from "../../features/guards/settings.ts";
import { overclaudeFolder } from "../../features/handoff/peer-folder.ts";
import { AUTO_SWAP, MODEL, THRESHOLD } from "../../features/swap/auto/settings.ts";
import { INSTANT_SWAP, RETRY_SERVER_ERRORS } from "../../features/swap/settings.ts";
import { storedTokens, storeToken } from "../../features/tokens/store.ts";
import { systemVault } from "../../features/tokens/vaults.ts";
import { readKeychain, usesKeychain } from "../../os/keychain.ts";
import { KEEPALIVE } from "../../services/scheduler/tick.ts";
import { carrySetting } from "./carry-setting.ts";
import type { Task } from "./task.ts";

const MARKERS = {
  "keepalive.off": KEEPALIVE,
  "instant-swap.off": INSTANT_SWAP,
  "route-guard.off": ROUTING_GUARD,
  "server-retry.on": RETRY_SERVER_ERRORS,
  "loop-guard.on": LOOP_GUARD,
};
const AUTO_FLAGS = { "--threshold": THRESHOLD, "--model": MODEL };

const Tokens = v.record(v.string(), v.object({ expires: v.number() }));
const Fleet = v.object({ hosts: v.array(v.object({ name: v.string() })) });

/** `agents` are its launch agents. One of them stands for auto-swap being on. */
export function takeState(ctx: Context, agents: string[]): Task[] {
  return [...takeChoices(ctx, agents), ...takeTokens(ctx), ...nameMachines(ctx)];
}

function takeChoices(ctx: Context, agents: string[]): Task[] {
  const choices = Object.entries(MARKERS)
    .filter(([marker]) => existsSync(join(overclaudeFolder(ctx), marker)))
    .map(([marker, setting]): [Setting, unknown] => [setting, marker.endsWith(".on")]);
  const autoSwap = agents.find((path) => path.endsWith(".autoswap.plist"));
  const words = [...(autoSwap ? (readText(autoSwap) ?? "") : "").matchAll(/<string>([^<]*)</g)].map(([, word]) => word);
  if (autoSwap) choices.push([AUTO_SWAP, true]);
  for (const [flag, setting] of Object.entries(AUTO_FLAGS)) {
    if (words.includes(flag)) choices.push([setting, words[words.indexOf(flag) + 1]]);
  }
  return choices.map(([setting, value]) => ({
    what: `Set ${setting.key} to ${value}, unless it is set already`,
    run: () => carrySetting(ctx, setting, value),
  }));
}

// A long-lived token is never renewed, so a second copy does it no harm.
function takeTokens(ctx: Context): Task[] {
  const tokens = Object.entries(parseJson(Tokens, readText(join(overclaudeFolder(ctx), "tokens.json"))) ?? {});
  if (tokens.length === 0 || !usesKeychain(ctx)) return [];
  const run = async (): Promise<string[]> => {
    const remarks: string[] = [];
    for (const [email, { expires }] of tokens) {
      const [account, twin] = readRoster(ctx).accounts.filter((one) => one.email === email);
      if (account && storedTokens(ctx).some(({ accountId }) => accountId === account.id)) continue;
      const secret = await readKeychain(ctx, "overclaude-token", email);
      if (account && !twin && secret) await storeToken(ctx, account, systemVault(ctx), secret, expires * SECOND);
      else remarks.push(`The long-lived token of ${email} was not taken. Make a new one with: swap-guard token add`);
    }
    return remarks;
  };
  return [{ what: `Copy ${plural(tokens.length, "long-lived token")}`, run }];
}

// A machine can join only once it has overkit too.
function nameMachines(ctx: Context): Task[] {
  const { hosts = [] } = parseJson(Fleet, readText(join(overclaudeFolder(ctx), "fleet.json"))) ?? {};
  if (hosts.length === 0) return [];
  const run = (): string[] =>
    hosts.map(({ name }) => `Install overkit on ${name}, then run: fleet add ${shellQuote(name)}`);
  return [{ what: `List the ${plural(hosts.length, "machine")} of its fleet, for you to add again`, run }];
}
