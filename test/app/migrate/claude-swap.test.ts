import { expect, test } from "bun:test";
import { readdirSync, rmSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { readMoves } from "../../../lib/accounts/logins/moves.ts";
import { readRoster } from "../../../lib/accounts/logins/roster.ts";
import { readUnclaimed } from "../../../lib/accounts/logins/unclaimed.ts";
import { readUsage } from "../../../lib/accounts/usage/record.ts";
import { isProbeDue } from "../../../lib/accounts/usage/refresh.ts";
import { moveLogins } from "../../../lib/app/migrate/claude-swap.ts";
import { startBackup } from "../../../lib/app/migrate/steps.ts";
import { fingerprint } from "../../../lib/clients/claude/login.ts";
import { HOUR, MINUTE } from "../../../lib/core/time.ts";
import { tryFileLocks } from "../../../lib/os/flock.ts";
import { askOnce } from "../../support/claude.ts";
import { contextIn } from "../../support/context.ts";
import { Keychain } from "../../support/keychain.ts";
import { expireAccessToken, issueLogin, logIn, readCredentials, writeCredentials } from "../../support/logins.ts";
import { Sandbox } from "../../support/sandbox.ts";
import { waitFor } from "../../support/wait.ts";
import { registered } from "../commands/cswap/setup.ts";
import { install, link, overkit, snapshot } from "../install/helpers.ts";
import {
  accountLines,
  BACKUPS,
  base64,
  filesWithTokens,
  pythonLauncher,
  SAMPLE_ACCOUNTS,
  SAMPLES,
  STORE,
  withClaudeSwap,
} from "./helpers.ts";

const SAMPLE_EXPIRY = 1798901909000;
const tokens = (name: string, later = 0) => ({
  claudeAiOauth: { accessToken: `access-${name}`, refreshToken: name, expiresAt: SAMPLE_EXPIRY + later },
});
const move = (box: Sandbox, store = STORE, ctx = contextIn(box)) => moveLogins(ctx, box.path(store), startBackup(ctx));
const identityOf = (box: Sandbox, slot: string) =>
  box.readJson(`${STORE}/configs/.claude-config-${slot}@example.com.json`);
const setAsideTokens = async (box: Sandbox) =>
  (await readUnclaimed(contextIn(box))).map(
    ({ profile }) => readCredentials(box, profile.dir)?.claudeAiOauth.refreshToken,
  );

test("claude-swap's sample store is migrated whole, only after the user agrees", async () => {
  await using box = new Sandbox();
  box.tools.remove("codex");
  withClaudeSwap(box);
  link(box, ".local/bin/cswap", box.write("venv/cswap", pythonLauncher("claude_swap"), 0o755));
  const before = snapshot(box, STORE);
  expect(await install(box)).toMatch(/Move 5 accounts \(work, personal, side, .*To take them over: overkit migrate/s);
  for (const verb of [["add"], ["add", "--login"], ["import", join(SAMPLES, "export.cswap")]]) {
    const refused = await box.run([box.path(".local/lib/overkit/bin/cswap"), ...verb]);
    expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining("overkit migrate") });
  }
  expect((await overkit(box, ["doctor"])).stdout).toContain("in overkit's way: claude-swap.");
  expect((await overkit(box, ["migrate", "--dry-run"])).stdout).toContain("Retire ~/.local/bin/cswap");
  expect(await overkit(box, ["migrate"])).toMatchObject({ code: 2, stderr: expect.stringContaining("--yes") });
  expect(snapshot(box, STORE)).toEqual(before);

  const { code, stdout, stderr } = await overkit(box, ["migrate", "--yes"]);
  expect(code).toBe(0);
  expect(stdout + stderr).not.toMatch(/fake-|sk-ant/);
  expect(accountLines(box)).toEqual(SAMPLE_ACCOUNTS);
  expect(readCredentials(box)?.mcpOAuth).toEqual({ "demo|0": { accessToken: "fake-mcp-1" } });
  expect(await box.succeed(["cswap", "unclaimed"])).toContain("personal@example.com");
  expect(await box.succeed(["cswap", "map"])).toMatch(/\/home\/user\/code\/api.*personal/);
  expect(await box.succeed(["overkit", "config", "get", "autoswitch.threshold"])).toBe("85\n");
  const ctx = contextIn(box);
  const switches = readMoves(ctx).filter(({ reason }) => reason === "by claude-swap");
  expect(switches.map(({ to }) => to?.alias).toReversed()).toEqual([
    "work",
    "personal",
    "side",
    "work",
    "side",
    "work",
  ]);
  expect(readUsage(ctx, registered(box, "personal").id).windows.map(({ percent }) => percent)).toEqual([10, 85, 100]);

  expect(filesWithTokens(box, STORE)).toEqual([]);
  expect(box.exists(`${STORE}/sequence.json`)).toBe(false);
  expect((await overkit(box, ["migrate"])).stdout).toBe("There is nothing to take over.\n");
  expect((await overkit(box, ["doctor"])).stdout).toEndWith("No problems.\n");

  const backup = box.path(BACKUPS, readdirSync(box.path(BACKUPS))[0] ?? "");
  expect(statSync(backup).mode & 0o777).toBe(0o700);
  await box.succeed(["bash", "-c", 'cp -R "$1"/claude-swap/. "$2"', "bash", backup, box.path(STORE)]);
  const contents = (files: Record<string, string>) =>
    Object.entries(files)
      .filter(([name]) => /\.(json|enc|prev)$/.test(name))
      .map(([name, text]) => [name, text.replace(/^\d+ /, "")])
      .sort();
  expect(contents(snapshot(box, STORE))).toEqual(contents(before));
});

test("the freshest token is found in the live store, a run's profile and a stashed successor", async () => {
  await using box = new Sandbox({ kit: false });
  withClaudeSwap(box);
  writeCredentials(box, tokens("live-1", HOUR));
  const run = `${STORE}/sessions/2-personal_example.com`;
  box.writeJson(`${run}/.claude.json`, identityOf(box, "2-personal"));
  writeCredentials(box, tokens("run-2", HOUR), run);
  box.write(`${run}/projects/talk.jsonl`, "kept");
  const stale = `${STORE}/sessions/3-side_example.com`;
  box.writeJson(`${stale}/.claude.json`, identityOf(box, "3-side"));
  writeCredentials(box, tokens("stale-3", 2 * HOUR), stale);
  box.write(`${STORE}/sessions/.3-side_example.com.cswap-stale-credentials`, "");
  const manifest = box.readJson(`${STORE}/credentials/.unclaimed-manifest.json`);
  for (const [id, spent, next] of [
    ["3-a", "fake-refresh-3-2", "next-3"],
    ["3-b", "next-3", "last-3"],
  ] as const) {
    manifest.entries[id] = { consumedFp: `sha256:${Bun.SHA256.hash(spent, "hex")}` };
    box.write(`${STORE}/credentials/.unclaimed-${id}.enc`, base64(tokens(next)));
  }
  box.writeJson(`${STORE}/credentials/.unclaimed-manifest.json`, manifest);

  await move(box);
  expect(
    accountLines(box)
      .slice(0, 3)
      .map((line) => line.split(" ")[3]),
  ).toEqual(["live-1", "run-2", "last-3"]);
  expect(await setAsideTokens(box)).toEqual(["fake-refresh-2-9"]);
  expect(filesWithTokens(box, STORE)).toEqual([]);
  expect(box.read(`${run}/projects/talk.jsonl`)).toBe("kept");
});

test("each account gets its own newest token, even when the live config names another account", async () => {
  await using box = new Sandbox({ kit: false });
  withClaudeSwap(box);
  writeCredentials(box, tokens("fake-refresh-3", -HOUR));
  await move(box);
  expect(accountLines(box).slice(0, 3)).toEqual([
    "1 work work@example.com fake-refresh-1",
    "2 personal personal@example.com fake-refresh-2",
    "3 side side@example.com fake-refresh-3-2 live",
  ]);
  expect(box.readJson(".claude.json").oauthAccount.emailAddress).toBe("side@example.com");
});

test("a missing login, a dead login, a back-off and an invalid setting are each migrated as such", async () => {
  await using box = new Sandbox({ kit: false });
  withClaudeSwap(box);
  rmSync(box.path(STORE, "credentials/.creds-3-side@example.com.enc"));
  const cache = box.readJson(`${STORE}/cache/usage.json`);
  cache.accounts[1].backoffUntil = (Date.now() + 30 * MINUTE) / 1000;
  cache.accounts[2].struckFingerprint = `sha256:${Bun.SHA256.hash("fake-refresh-2", "hex")}`;
  box.writeJson(`${STORE}/cache/usage.json`, cache);
  box.writeJson(`${STORE}/settings.json`, { autoswitch: { threshold: 7 } });

  expect((await move(box)).join("\n")).toMatch(/no login for side@example.com.*autoswitch.threshold must be/s);
  expect(registered(box, "side").login.presence).toBe("missing");
  expect(registered(box, "personal").rejected).toBe(fingerprint("fake-refresh-2"));
  const account = registered(box, "work");
  // A token's expiry ends a back-off, and the sample's is a fixed date.
  account.login.accessExpiresAt = Date.now() + 120 * MINUTE;
  const metered = { account, usage: readUsage(contextIn(box), account.id) };
  expect([29, 45].map((minutes) => isProbeDue(metered, 0, Date.now() + minutes * MINUTE))).toEqual([false, true]);
});

test("on macOS the logins move out of claude-swap's keychain items only while the keychain is unlocked", async () => {
  await using box = new Sandbox({ kit: false, keychain: true });
  const store = ".claude-swap-backup";
  withClaudeSwap(box, store);
  const items = ["1-work", "2-personal", "3-side"].map((slot) => {
    const file = `${store}/credentials/.creds-${slot}@example.com.enc`;
    const item = new Keychain(join(box.root, "state/keychain"), `account-${slot}@example.com`);
    // A file that is there wins over its item.
    item.write(
      "claude-swap",
      slot === "3-side" ? JSON.stringify(tokens("hidden")) : Buffer.from(box.read(file), "base64").toString(),
    );
    if (slot !== "3-side") rmSync(box.path(file));
    return item;
  });
  box.keychain.fault = "locked";
  const before = filesWithTokens(box, store);
  await expect(move(box, store)).rejects.toThrow("keychain");
  expect([box.exists(`${store}/sequence.json`), filesWithTokens(box, store)]).toEqual([true, before]);

  box.keychain.fault = undefined;
  await move(box, store);
  expect(accountLines(box)).toEqual(SAMPLE_ACCOUNTS);
  expect(items.flatMap((item) => item.services())).toEqual([]);
  const names = (files: string[]) => files.map((file) => basename(file)).sort();
  expect(names(filesWithTokens(box, BACKUPS))).toEqual(names(before));
  expect(box.tools.calls("security").join(" ")).not.toMatch(/fake-|sk-ant/);
});

test("logins move only when claude-swap has no renewal under way and no session open", async () => {
  await using box = new Sandbox({ kit: false });
  withClaudeSwap(box);
  const session = box.writeJson(`${STORE}/sessions/2-personal/sessions/${process.pid}.json`, {
    pid: process.pid,
    sessionId: "s",
  });
  await expect(move(box)).rejects.toThrow(`still open (pid ${process.pid})`);
  rmSync(session);

  const renewal = tryFileLocks([box.path(STORE, "credentials/.consume-2.lock")]);
  const moving = move(box);
  await Bun.sleep(0);
  expect(box.exists(BACKUPS)).toBe(false);
  box.write(`${STORE}/credentials/.creds-2-personal@example.com.enc`, base64(tokens("renewed-2", HOUR)));
  renewal?.[Symbol.dispose]();
  await moving;
  expect(accountLines(box)[1]).toEndWith("renewed-2");
});

test("a migration killed at any stage is finished by the next run", async () => {
  await using box = new Sandbox();
  box.tools.remove("codex");
  const homes = ".local/share/overkit/homes";
  const count = (folder: string) => (box.exists(folder) ? readdirSync(box.path(folder)).length : 0);
  const stages = [
    () => box.exists(BACKUPS),
    () => count(homes) > 0,
    () => count(homes) > 5,
    () => count(`${STORE}/credentials`) < 12,
  ];
  for (const hasReached of stages) {
    for (const folder of [".local", ".claude", ".config"]) rmSync(box.path(folder), { recursive: true, force: true });
    withClaudeSwap(box);
    const running = box.start(["overkit", "migrate", "--yes"]);
    await waitFor(() => box.exists(BACKUPS));
    await waitFor(hasReached);
    running.kill("SIGKILL");
    await running.result();
    expect(box.exists(`${STORE}/sequence.json`) && count(homes) > 0).toBe(false);
    await move(box);
    expect(accountLines(box)).toEqual(SAMPLE_ACCOUNTS);
    expect(await setAsideTokens(box)).toEqual(["fake-refresh-2-9"]);
    expect(readMoves(contextIn(box)).filter(({ reason }) => reason === "by claude-swap")).toHaveLength(6);
    expect(filesWithTokens(box, STORE)).toEqual([]);
  }
  // The tick prunes these, so the record of an unfinished migration must not be among them.
  rmSync(box.path(".local/share/overkit/notes"), { recursive: true, force: true });
  await box.succeed(["overkit", "migrate"]);
  expect(box.exists(".local/bin/cswap")).toBe(true);
});

test("the real client renews a login that was migrated at the end of install", async () => {
  await using box = new Sandbox();
  box.tools.remove("codex");
  const logins = [logIn(box, box.service.addAccount("ann")), issueLogin(box, box.service.addAccount("bob"))];
  const accounts = logins.map(({ credentials, oauthAccount }, index) => {
    const [slot, email] = [index + 1, oauthAccount.emailAddress];
    box.write(`${STORE}/credentials/.creds-${slot}-${email}.enc`, base64(credentials));
    box.writeJson(`${STORE}/configs/.claude-config-${slot}-${email}.json`, { oauthAccount });
    return [slot, { email, uuid: oauthAccount.accountUuid, organizationUuid: oauthAccount.organizationUuid }];
  });
  box.writeJson(`${STORE}/sequence.json`, { accounts: Object.fromEntries(accounts) });
  const terminal = box.terminal(["overkit", "install", "--statusline", "--no-policy", "--no-codex"], { rows: 80 });
  await terminal.waitForScreen(/Take all of this over now/);
  terminal.type("y");
  expect(await terminal.exitCode()).toBe(0);

  expect(readRoster(contextIn(box)).live?.number).toBe(1);
  await box.succeed(["cswap", "switch", "2"]);
  expireAccessToken(box);
  await askOnce(box, "hello");
  expect(box.service.requests("turn").at(-1)).toMatchObject({ account: "bob", status: 200 });
});
