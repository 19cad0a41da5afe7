// Set-ups that look unusual to overkit, in which a limit must still move the session or be reported.

import { expect, test } from "bun:test";
import { rmSync } from "node:fs";
import { readRoster } from "../../../lib/accounts/logins/roster.ts";
import { poolsFor } from "../../../lib/accounts/routing/pools.ts";
import { openClaude } from "../../support/claude.ts";
import { deskWith, installedDeskWith } from "./account-sandbox.ts";

async function carriesOn(desk, env = {}) {
  const claude = await openClaude(desk, { env });
  await claude.ask("one");
  desk.seats.alice.cap("fiveHour");
  await claude.submit("two");
  await claude.waitForScreen("Reply from bob");
  return claude;
}

test("a typo in config.toml is shown without stopping the swap", async () => {
  await using desk = await installedDeskWith({ alice: {}, bob: {} });
  desk.configure("[statusline]\nhide = others\n");
  const claude = await carriesOn(desk);
  await claude.waitForScreen("mistake in config.toml");
  expect(claude.screen().match(/overkit: \S+config.toml/g)).toHaveLength(1);
});

test("a limit moves a session with a provider turned off, a declined key and a stale name in pools.join", async () => {
  await using desk = await installedDeskWith({ alice: {}, bob: {} });
  const key = desk.service.tokens.apiKey(desk.service.addAccount("metered"));
  desk.mergeJson(".claude.json", { customApiKeyResponses: { approved: [], rejected: [key.slice(-20)] } });
  desk.configure('[pools]\njoin = "gone+alice"\n');
  await carriesOn(desk, { CLAUDE_CODE_USE_BEDROCK: "0", ANTHROPIC_API_KEY: key });
  expect((await desk.run(["overkit", "doctor"])).stdout).toContain('"gone" in pools.join');
});

test("a session whose CLAUDE_CONFIG_DIR names ~/.claude counts as unpinned", async () => {
  await using desk = await installedDeskWith({ alice: {}, bob: {} });
  desk.write(".claude/.claude.json", desk.read(".claude.json"));
  const named = { CLAUDE_CONFIG_DIR: desk.path(".claude") };
  const email = async (env) => JSON.parse(await desk.succeed(["claude", "auth", "status"], { env })).email;
  await carriesOn(desk, named);
  expect([await email(named), await email({})]).toEqual(["bob@example.com", "bob@example.com"]);
  await desk.succeed(["cswap", "switch", "alice", "--force"]);
  expect([await email(named), await email({})]).toEqual(["alice@example.com", "alice@example.com"]);
  expect((await desk.run(["cswap", "status", "--cached"], { env: named })).stderr).not.toContain("pins");
});

test("pools.join follows its accounts through a move, a new alias and a removal", async () => {
  const team = (organization) => ({ plan: "team" as const, organization });
  await using desk = await deskWith({ alice: {}, work: team("Acme"), work2: team("Client"), desk: team("Acme") });
  const pools = () => poolsFor(desk.ctx, desk.account("alice"));
  desk.configure('[pools]\njoin = "1+work"\n');
  const joined = pools();
  expect(joined).toHaveLength(2);
  for (const change of ["move alice 3", "alias work job", "remove job --yes"]) {
    await desk.succeed(["cswap", ...change.split(" ")]);
    expect([change, pools()]).toEqual([change, joined]);
  }
  await desk.succeed(["cswap", "remove", "desk", "--yes"]);
  expect([pools(), readRoster(desk.ctx).accounts.length]).toEqual([["personal"], 2]);
  expect(desk.read(".config/overkit/config.toml")).not.toContain("join");
});

test("a limit that cannot move the session is reported with the reason", async () => {
  await using desk = await deskWith({ alice: {}, bob: {} });
  const stdin = JSON.stringify({
    hook_event_name: "StopFailure",
    session_id: "s",
    error: "rate_limit",
    last_assistant_message: "You've hit your 5-hour limit · resets 9am (UTC)",
  });
  const hitLimit = (env = {}) => desk.succeed(["swap-guard", "hook", "failure"], { stdin, env });
  await hitLimit({ ANTHROPIC_AUTH_TOKEN: "made-up" });
  await desk.notified(/not moved.*stored login \(token\)/);
  await hitLimit({ CLAUDE_CONFIG_DIR: desk.path("elsewhere") });
  await desk.notified(/not moved.*CLAUDE_CONFIG_DIR/);
  await desk.succeed(["cswap", "remove", "alice", "--yes"]);
  await hitLimit();
  await desk.notified(/not moved.*not registered/);
  await desk.succeed(["cswap", "add"]);
  desk.write(".claude.json", "{ damaged");
  await hitLimit();
  await desk.notified(/bob has room, but the switch failed.*claude.json/);
  rmSync(`${desk.ctx.paths.data}/locks`, { recursive: true });
  desk.write(`${desk.ctx.paths.data}/locks`, "not a folder");
  await hitLimit();
  await desk.notified(/could not keep the session going.*overkit doctor/);
});
