import { expect, test } from "bun:test";
import { mkdirSync, readdirSync, utimesSync } from "node:fs";
import { cswapJson, probeAll, seat } from "../../app/commands/cswap/setup.ts";
import { ClaudeTerminal, openClaude } from "../../support/claude.ts";
import { accountIn, trustFolder } from "../../support/logins.ts";
import { waitFor } from "../../support/wait.ts";
import { installedBox } from "../handoff/helpers.ts";

const STARTUP = { ".bashrc": "PS1='ready> '\n" };

// Answers each request by its method. The client needs no more to list a tool.
const MCP_SERVER = `for await (const line of console) {
  const { id, method, params } = JSON.parse(line);
  const result = method === "initialize"
    ? { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "tides", version: "1" } }
    : { tools: [{ name: "high_water", description: "Tide times", inputSchema: { type: "object" } }] };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, result }));
}`;

function mappedFolder(box, name, account) {
  mkdirSync(box.path(name));
  trustFolder(box, name);
  return box.succeed(["cswap", "map", account, box.path(name)]);
}

async function typeClaude(box, folder) {
  const terminal = new ClaudeTerminal(box, ["bash", "-i"], { columns: 160, cwd: box.path(folder) });
  await terminal.waitForScreen("ready>");
  await terminal.submit("claude --permission-mode manual");
  await terminal.waitUntilIdle();
  return terminal;
}

test("two mapped folders run at once on two accounts, with the same skills, memories, plugins and MCP servers", async () => {
  await using box = await installedBox(STARTUP);
  await mappedFolder(box, "api", "personal");
  await mappedFolder(box, "site", "work");
  box.write(".claude/CLAUDE.md", "Always mention marmalade.");
  for (const name of ["api", "site"]) {
    box.write(
      `.claude/projects/${box.path(name).replace(/[^a-z0-9]/gi, "-")}/memory/MEMORY.md`,
      `- ${name} likes herons`,
    );
  }
  box.write(".claude/skills/whistle/SKILL.md", "---\nname: whistle\ndescription: Whistles a tune\n---\nWhistle.");
  const plugins = [{ name: "greeter", source: "./greeter" }];
  box.writeJson("market/.claude-plugin/marketplace.json", { name: "market", owner: { name: "Ann" }, plugins });
  box.writeJson("market/greeter/.claude-plugin/plugin.json", { name: "greeter", version: "1.0.0" });
  box.write("market/greeter/skills/wave/SKILL.md", "---\nname: wave\ndescription: Waves hello\n---\nWave.");
  const inApi = (...args) => box.succeed(["swap-guard", "launch", "--", ...args], { cwd: box.path("api") });
  await inApi("plugin", "marketplace", "add", box.path("market"));
  await inApi("plugin", "install", "greeter@market");
  await inApi("mcp", "add", "--scope", "user", "tides", "--", process.execPath, box.write("tides.js", MCP_SERVER));

  const [api, site] = await Promise.all([
    typeClaude(box, "api"),
    openClaude(box, { command: ["cswap", "run", "--"], cwd: box.path("site"), columns: 160 }),
  ]);
  await box.succeed(["cswap", "switch", "personal"]);
  const check = async (claude, folder, account) => {
    let turn = 0;
    // The client connects to its MCP servers after it has drawn the prompt.
    const request = await waitFor(async () => {
      const sent = await claude.ask(`${folder} turn ${++turn}`);
      return JSON.stringify(sent.body).includes("mcp__tides__high_water") && sent;
    });
    expect(request.account).toBe(account);
    for (const shared of ["marmalade", `${folder} likes herons`, "Whistles a tune", "greeter:wave"]) {
      expect(request.text).toContain(shared);
    }
    await claude.waitForScreen(new RegExp(`${account}.*pinned`));
  };
  await Promise.all([check(api, "api", "personal"), check(site, "site", "work")]);
});

test("/swap takes the auto project along when it reopens a session that has moved with it", async () => {
  await using box = await installedBox(STARTUP);
  seat(box, "work").setUsage({ fiveHour: 60 });
  await probeAll(box);
  await mappedFolder(box, "api", "auto");
  const claude = await typeClaude(box, "api");
  // One switch writes two homes, often within one tick of the file system's clock.
  const [homes, now] = [box.path(".local/share/overkit/homes"), new Date()];
  for (const file of readdirSync(homes)) {
    if (box.exists(`${homes}/${file}/.credentials.json`)) utimesSync(`${homes}/${file}/.credentials.json`, now, now);
  }
  expect((await claude.ask("remember the otter")).account).toBe("personal");

  seat(box, "personal").cap();
  await claude.submit("one more thing");
  await claude.waitForScreen("Reply from work.");
  await claude.waitUntilIdle();
  seat(box, "personal").setUsage({ fiveHour: 0 });
  await box.succeed(["cswap", "unblock", "personal"]);
  await box.succeed(["cswap", "switch", "work"]);
  const sessions = async () => JSON.parse(await box.succeed(["swap-guard", "sessions"]));
  const [before] = await sessions();
  await claude.submit("/swap personal");
  await waitFor(async () =>
    (await sessions()).some(({ pid, sessionId }) => pid !== before.pid && sessionId === before.sessionId),
  );
  await claude.waitUntilIdle();
  expect(await claude.ask("what was it?")).toMatchObject({
    account: "personal",
    text: expect.stringContaining("the otter"),
  });
  expect(accountIn(box)).toBe("work");
  const [move] = (await cswapJson(box, "history")).moves;
  expect(move).toMatchObject({
    subject: "~/api",
    from: { alias: "work" },
    to: { alias: "personal" },
    reason: "chosen with /swap",
  });
  expect((await cswapJson(box, "map")).mappings).toMatchObject([{ mode: "auto", account: { name: "personal" } }]);
});
