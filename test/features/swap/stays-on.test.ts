// Set-ups that look unusual to overkit, in which a limit must still move the session or be reported.

import { expect, test } from "bun:test";
import { rmSync } from "node:fs";
import { readRoster } from "../../../lib/accounts/logins/roster.ts";
import { poolsFor } from "../../../lib/accounts/routing/pools.ts";
import { openClaude } from "../../support/claude.ts";
import { boxWith, installedBoxWith } from "./account-sandbox.ts";

async function carriesOn(box, env = {}) {
  const claude = await openClaude(box, { env });
  await claude.ask("one");
  box.seats.alice.cap("fiveHour");
  await claude.submit("two");
  await claude.waitForScreen("Reply from bob");
  return claude;
}

test("a typo in config.toml is shown without stopping the swap", async () => {
  await using box = await installedBoxWith({ alice: {}, bob: {} });
  box.configure("[statusline]\nhide = others\n");
  const claude = await carriesOn(box);
  await claude.waitForScreen("mistake in config.toml");
  expect(claude.screen().match(/overkit: \S+config.toml/g)).toHaveLength(1);
});

test("a limit moves a session with a provider turned off, a declined key and a stale name in pools.join", async () => {
  await using box = await installedBoxWith({ alice: {}, bob: {} });
  const key = box.service.tokens.apiKey(box.service.addAccount("metered"));
  box.mergeJson(".claude.json", { customApiKeyResponses: { approved: [], rejected: [key.slice(-20)] } });
  box.configure('[pools]\njoin = "gone+alice"\n');
  await carriesOn(box, { CLAUDE_CODE_USE_BEDROCK: "0", ANTHROPIC_API_KEY: key });
  expect((await box.run(["overkit", "doctor"])).stdout).toContain('"gone" in pools.join');
});

test("a session whose CLAUDE_CONFIG_DIR names ~/.claude counts as unpinned", async () => {
  await using box = await installedBoxWith({ alice: {}, bob: {} });
  box.write(".claude/.claude.json", box.read(".claude.json"));
  const named = { CLAUDE_CONFIG_DIR: box.path(".claude") };
  const email = async (env) => JSON.parse(await box.succeed(["claude", "auth", "status"], { env })).email;
  await carriesOn(box, named);
  expect([await email(named), await email({})]).toEqual(["bob@example.com", "bob@example.com"]);
  await box.succeed(["cswap", "switch", "alice", "--force"]);
  expect([await email(named), await email({})]).toEqual(["alice@example.com", "alice@example.com"]);
  expect((await box.run(["cswap", "status", "--cached"], { env: named })).stderr).not.toContain("pins");
});

test("pools.join follows its accounts through a move, a new alias and a removal", async () => {
  const team = (organization) => ({ plan: "team" as const, organization });
  await using box = await boxWith({ alice: {}, work: team("Acme"), work2: team("Client"), desk: team("Acme") });
  const pools = () => poolsFor(box.ctx, box.account("alice"));
  box.configure('[pools]\njoin = "1+work"\n');
  const joined = pools();
  expect(joined).toHaveLength(2);
  for (const change of ["move alice 3", "alias work job", "remove job --yes"]) {
    await box.succeed(["cswap", ...change.split(" ")]);
    expect([change, pools()]).toEqual([change, joined]);
  }
  await box.succeed(["cswap", "remove", "desk", "--yes"]);
  expect([pools(), readRoster(box.ctx).accounts.length]).toEqual([["personal"], 2]);
  expect(box.read(".config/overkit/config.toml")).not.toContain("join");
});

test("a limit that cannot move the session is reported with the reason", async () => {
  await using box = await boxWith({ alice: {}, bob: {} });
  const stdin = JSON.stringify({
    hook_event_name: "StopFailure",
    session_id: "s",
    error: "rate_limit",
    last_assistant_message: "You've hit your 5-hour limit · resets 9am (UTC)",
  });
  const hitLimit = (env = {}) => box.succeed(["swap-guard", "hook", "failure"], { stdin, env });
  await hitLimit({ ANTHROPIC_AUTH_TOKEN: "made-up" });
  await box.notified(/not moved.*stored login \(token\)/);
  await hitLimit({ CLAUDE_CONFIG_DIR: box.path("elsewhere") });
  await box.notified(/not moved.*CLAUDE_CONFIG_DIR/);
  await box.succeed(["cswap", "remove", "alice", "--yes"]);
  await hitLimit();
  await box.notified(/not moved.*not registered/);
  await box.succeed(["cswap", "add"]);
  box.write(".claude.json", "{ damaged");
  await hitLimit();
  await box.notified(/bob has room, but the switch failed.*claude.json/);
  rmSync(`${box.ctx.paths.data}/locks`, { recursive: true });
  box.write(`${box.ctx.paths.data}/locks`, "not a folder");
  await hitLimit();
  await box.notified(/could not keep the session going.*overkit doctor/);
});
