// Each check returns what it saw, or throws. They run in order, on one machine.
import { copyFileSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { readMoves } from "../../lib/accounts/logins/moves.ts";
import { readRoster } from "../../lib/accounts/logins/roster.ts";
import { withUsage } from "../../lib/accounts/usage/record.ts";
import { activeBlocks } from "../../lib/accounts/usage/usage.ts";
import { defaultProfile } from "../../lib/clients/claude/profile.ts";
import { liveSessions } from "../../lib/clients/claude/sessions.ts";
import { loginCachedFor } from "../../lib/features/swap/attribution.ts";
import { readKeychainItems, writeKeychain } from "../../lib/os/keychain.ts";
import { argumentsOf } from "../../lib/os/processes.ts";
import { launchd } from "../../lib/os/schedulers.ts";
import { compiledKit } from "../../test/support/build.ts";
import { askOnce, Conversation, openClaude } from "../../test/support/claude.ts";
import { contextIn } from "../../test/support/context.ts";
import { trustFolder } from "../../test/support/logins.ts";
import type { Sandbox } from "../../test/support/sandbox.ts";
import { limitMidTask } from "../../test/support/task.ts";
import { waitFor } from "../../test/support/wait.ts";
import { ensureSigned } from "../signature.ts";
import { AGENT } from "./machine.ts";

export type Check = { name: string; needsMac?: true; run(box: Sandbox): Promise<string> };

const NAMES = ["ann", "bob", "cy", "dee"];
const FILE = ".claude/.credentials.json";

export const CHECKS: Check[] = [
  { name: "Signatures", needsMac: true, run: signatures },
  { name: "Long values, and several reads in one process", run: keychainItems },
  { name: "Signing in to four accounts", run: signIn },
  { name: "Installing, and loading the agent again", run: install },
  { name: "A tick from launchd", needsMac: true, run: tick },
  { name: "A switch", run: switchAccount },
  { name: "Old token after a switch", run: cacheLength },
  { name: "The same, with a file beside the item touched", needsMac: true, run: cacheLengthWithFile },
  { name: "A session's start time and arguments", run: processes },
  { name: "A weekly limit in mid-task", run: limit },
];

// The second program has the signature that a release gives to the build for Intel Macs.
async function signatures(box: Sandbox): Promise<string> {
  const [built, signed] = [join(compiledKit(), "overkit"), box.path("overkit")];
  copyFileSync(built, signed);
  const bytes = readFileSync(signed);
  writeFileSync(signed, bytes.fill(0, bytes.length - 32));
  ensureSigned(signed);
  for (const program of [built, signed]) {
    await box.succeed(["/usr/bin/codesign", "--verify", "--strict", program]);
    await box.succeed([program, "--version"]);
  }
  rmSync(signed);
  return "valid as built, and as signed again";
}

async function keychainItems(box: Sandbox): Promise<string> {
  const ctx = contextIn(box);
  const items = { short: '{"name":"Zoë"}', long: `{"mcp":"${"m".repeat(20_000)}"}` };
  for (const [service, value] of Object.entries(items)) await writeKeychain(ctx, service, value);
  const values = await readKeychainItems(ctx, ["short", "missing", "long"]);
  requireEqual(
    values.map((value) => Object.values(items).indexOf(value)),
    [0, 1],
  );
  return "20 KB came back whole";
}

async function signIn(box: Sandbox): Promise<string> {
  box.service.turnCost = 0;
  for (const name of NAMES) {
    box.service.browserAccount = box.service.addAccount(name);
    if (name === NAMES[0]) await box.succeed(["claude", "auth", "login", "--claudeai"]);
    await box.succeed(["cswap", "add", "--alias", name, ...(name === NAMES[0] ? [] : ["--login"])]);
  }
  box.mergeJson(".claude.json", { hasCompletedOnboarding: true });
  trustFolder(box, box.project);
  const { accounts } = JSON.parse(await box.succeed(["cswap", "list", "--json", "--wait", "60"]));
  requireEqual(
    accounts.map(({ usageStatus }: { usageStatus: string }) => usageStatus),
    NAMES.map(() => "ok"),
  );
  return "each has its usage";
}

async function install(box: Sandbox): Promise<string> {
  await box.succeed(["overkit", "install"]);
  await launchd.register(contextIn(box), []);
  await box.succeed(["launchctl", "print", AGENT]);
  return "loaded";
}

async function tick(box: Sandbox): Promise<string> {
  await box.succeed(["launchctl", "kickstart", AGENT]);
  const lastExit = async (): Promise<string | undefined> =>
    /last exit code = (\d+)/.exec(await box.succeed(["launchctl", "print", AGENT]))?.[1];
  requireEqual(await waitFor(lastExit, "the end of a tick"), "0");
  return "exit code 0";
}

async function switchAccount(box: Sandbox): Promise<string> {
  const startedAt = Date.now();
  await box.succeed(["cswap", "switch", "bob"]);
  const took = secondsSince(startedAt);
  requireEqual((await askOnce(box, "hello")).text, "Reply from bob.");
  return took;
}

// A session that has just started has the whole of its cache ahead of it.
async function cacheLength(box: Sandbox): Promise<string> {
  await using session = new Conversation(box);
  const next = (await session.ask("hello")).text.includes("ann") ? "bob" : "ann";
  await box.succeed(["cswap", "switch", next]);
  const switchedAt = Date.now();
  const allowed = loginCachedFor(contextIn(box));
  let lastOldAt = switchedAt;
  for (let sentAt = lastOldAt; !(await session.ask("hello")).text.includes(next); sentAt = Date.now()) {
    lastOldAt = sentAt;
    if (lastOldAt - switchedAt > 3 * allowed) break;
    await Bun.sleep(allowed / 35);
  }
  const seen = `${((lastOldAt - switchedAt) / 1000).toFixed(1)} s; overkit allows for ${allowed / 1000} s`;
  if (lastOldAt - switchedAt > allowed) throw new Error(seen);
  return seen;
}

// A switch touches the file if there is one.
async function cacheLengthWithFile(box: Sandbox): Promise<string> {
  box.write(FILE, "{}", 0o600);
  using _removal = { [Symbol.dispose]: () => rmSync(box.path(FILE), { force: true }) };
  return await cacheLength(box);
}

async function processes(box: Sandbox): Promise<string> {
  const args = ["--disallowedTools", "Bash(git push *)", "--name", "checked"];
  await using session = new Conversation(box, { args });
  await session.ask("hello");
  requireEqual(argumentsOf(session.process.pid)?.slice(-args.length), args);
  requireEqual(
    liveSessions(defaultProfile(contextIn(box))).some(({ pid }) => pid === session.process.pid),
    true,
  );
  return "both match the client's";
}

async function limit(box: Sandbox): Promise<string> {
  const ctx = contextIn(box);
  // A refusal this soon after the last switch would rightly be charged to nobody.
  await waitFor(() => Date.now() - readRoster(ctx).liveSince > loginCachedFor(ctx));
  const [live, movesBefore] = [readRoster(ctx).live?.alias, readMoves(ctx).length];
  const account = box.service.accounts.find(({ name }) => name === live);
  if (!account) throw new Error("No account is live.");
  const claude = await openClaude(box);
  const task = limitMidTask(box.service, account, "week");
  await claude.submit(task.prompt);
  await task.finished();
  const blocked = withUsage(ctx, readRoster(ctx).accounts).filter(({ usage }) => activeBlocks(usage, Date.now())[0]);
  requireEqual([readMoves(ctx).length - movesBefore, blocked.map(({ account }) => account.alias)], [1, [live]]);
  const refusedAt = task.requests().find(({ status }) => status === 429)?.at ?? 0;
  return `one switch, done ${secondsSince(refusedAt)} after the refusal`;
}

function requireEqual(seen: unknown, expected: unknown): void {
  if (!Bun.deepEquals(seen, expected)) throw new Error(`saw ${JSON.stringify(seen)}, not ${JSON.stringify(expected)}`);
}

function secondsSince(time: number): string {
  return `${((Date.now() - time) / 1000).toFixed(1)} s`;
}
