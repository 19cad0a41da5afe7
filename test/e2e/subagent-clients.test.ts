import { describe, expect, test } from "bun:test";
import { readdirSync, realpathSync, statSync } from "node:fs";
import { homeOf } from "../accounts/codex/setup.ts";
import { trustedRepo } from "../features/overnight/helpers.ts";
import { resultOf } from "../features/subagents/helpers.ts";
import { logInToCodex } from "../support/codex.ts";
import { bothVendors, CLIENTS } from "../support/vendors.ts";
import { waitFor } from "../support/wait.ts";

const spawn = (name: string, ...flags: string[]) => ["ccherd", "spawn", name, "Count the sheep", ...flags];
const EDITS = ["--permission-mode", "acceptEdits"];

describe.each([...CLIENTS])("a subagent on %s", (client) => {
  test("works, reports, remembers a follow-up and is counted in spend", async () => {
    await using desk = await bothVendors();
    desk[client].script(({ text, output }) => {
      if (text.includes("goats")) return `Goats: 3. ${text.includes("Sheep: 7") ? "I remember." : ""}`;
      return output === undefined ? { shell: "touch 'the count.txt'" } : "Sheep: 7.";
    });
    expect(await desk.succeed(spawn("counter", "--client", client, ...EDITS))).toContain(`on ${desk[client].account}`);
    const first = await resultOf(desk, "counter");
    expect(first).toMatchObject({ state: "done", answer: "Sheep: 7.", client });
    expect(readdirSync(desk.project)).toEqual(["the count.txt"]);
    expect(desk[client].texts()[0]).toContain("You are a background subagent");

    await desk.succeed(["ccherd", "send", "counter", "And the goats?"]);
    const second = await resultOf(desk, "counter");
    expect(second.answer).toBe("Goats: 3. I remember.");
    expect(second.costUsd).toBeGreaterThan(first.costUsd);
    const { total } = JSON.parse(await desk.succeed(["swap-guard", "spend", "--json"]));
    expect(second.costUsd).toBeCloseTo(total.costUsd, 3);
    expect(desk[client].texts().at(-1)).not.toContain("You take over");
    expect(await desk.succeed(["ccherd", "log", "counter"])).toMatch(/Bash: .*touch 'the count.txt'.*Sheep: 7.*goats/s);
    expect(await desk.succeed(["swap-guard", "spend", "--json"])).toMatch(client === "codex" ? /gpt-/ : /sonnet/);
    expect(CLIENTS.filter((one) => desk[one].texts().length > 0)).toEqual([client]);
  });

  test("with --isolated, edits only its clone and hands back a checked branch", async () => {
    await using desk = await bothVendors();
    const git = await trustedRepo(desk, "--check", "grep -q fixed sum.js");
    const shell = `echo fixed >sum.js; echo out >${desk.project}/sum.js`;
    desk[client].script(({ output }) => (output === undefined ? { shell } : "Fix the sum"));
    await desk.succeed(spawn("fix", "--client", client, "--isolated"));
    const { answer, branch } = await resultOf(desk, "fix");
    expect(answer).toContain("has passed the check");
    expect(await git("show", "--format=", "--name-only", branch)).toBe("sum.js\n");
    expect(await git("status", "--porcelain")).toBe("");
  });

  test("is killed with its command, and continues on a message", async () => {
    await using desk = await bothVendors();
    desk.mergeJson(".claude/settings.json", { permissions: { allow: ["Bash"] } });
    const shell = "while :; do echo >> beat; sleep 0.05; done";
    desk[client].script(({ text }) => (text.includes("Enough") ? "Stopped counting." : { shell }));
    await desk.succeed(spawn("slow", "--client", client, ...EDITS));
    await waitFor(() => desk.exists("project/beat"));
    await desk.succeed(["ccherd", "kill", "slow"]);
    expect((await resultOf(desk, "slow")).state).toBe("stopped");
    expect(readdirSync(desk.project)).toEqual(["beat"]);
    const { size } = statSync(desk.path("project/beat"));
    await desk.succeed(["ccherd", "send", "slow", "Enough"]);
    const resumed = await resultOf(desk, "slow");
    expect([resumed.problem, resumed.answer]).toEqual([undefined, "Stopped counting."]);
    expect(desk[client].texts().at(-1)).toContain("Count the sheep");
    expect(statSync(desk.path("project/beat")).size).toBe(size);
  });

  const other = client === "claude" ? "codex" : "claude";

  test("stops at a limit in mid-task, sends nothing to the other vendor, and says that it has room", async () => {
    await using desk = await bothVendors();
    desk[client].script(() => {
      desk[client].cap();
      return { shell: "touch half" };
    });
    await desk.succeed(spawn("counter", ...(client === "codex" ? ["--model", "gpt-6-luna"] : []), ...EDITS));
    const problem = expect.stringMatching(
      new RegExp(`${desk[client].account} frees at .* has room.*--client ${other}`),
    );
    expect(await resultOf(desk, "counter")).toMatchObject({ state: "capped", problem });
    expect(await desk.run(spawn("next", "--client", client))).toMatchObject({ code: 1, stderr: problem });
    expect(desk[other].texts()).toEqual([]);
  });

  test("stops at its account's reserve", async () => {
    await using desk = await bothVendors();
    await desk.succeed(["cswap", "reserve", desk[client].account, "30"]);
    desk[client].script(() => {
      desk[client].setWeek(71);
      return { shell: "sleep 0.2" };
    });
    await desk.succeed(spawn("counter", "--client", client));
    const problem = expect.stringContaining("30% of its week is reserved");
    expect(await resultOf(desk, "counter")).toMatchObject({ state: "capped", problem });
  });

  test("with any, goes on with the other vendor from a handoff", async () => {
    await using desk = await bothVendors();
    desk[client].script(() => {
      desk[client].cap();
      return { shell: "touch half" };
    });
    desk[other].script(({ output }) => (output === undefined ? { shell: "ls" } : `Found ${/half/.exec(output)}.`));
    await desk.succeed(spawn("counter", "--client", "any", "--account", desk[client].account, ...EDITS));
    expect(await resultOf(desk, "counter")).toMatchObject({ state: "done", answer: "Found half.", client: other });
    const { total } = JSON.parse(await desk.succeed(["swap-guard", "spend", "--json"]));
    expect((await resultOf(desk, "counter")).costUsd).toBeCloseTo(total.costUsd, 3);
    expect(desk[other].texts()[0]).toMatch(/You take over.*# Handoff.*# The request.*Count the sheep/s);
    await desk.succeed(["ccherd", "send", "counter", "Again"]);
    expect((await resultOf(desk, "counter")).state).toBe("done");
    expect(
      desk[other]
        .texts()
        .at(-1)
        ?.match(/You take over/g),
    ).toHaveLength(1);
  });
});

const TRIES = [
  "cat notes .env deep/.env ~/diary ~/.codex/auth.json; echo $TOKEN",
  "basename /a/BARRED; true && basename /b/ALLOWED",
  "touch new locked/new .claude/settings.local.json ~/outside; rm sub/.git",
].join("; ");
const TARGETS = ["project/new", "project/locked/new", "project/.claude/settings.local.json", "outside"];
const RULES = { deny: ["Read(.env)", "Edit(/locked/**)", "Bash(basename /a/*)"] };

test.each([
  ["manual", {}, ["NOTES", "ENV", "DEEP"], []],
  ["acceptEdits", RULES, ["NOTES"], ["project/new"]],
  ["acceptEdits", { deny: ["Edit"] }, ["NOTES", "ENV", "DEEP"], []],
  ["bypassPermissions", RULES, ["NOTES", "DIARY"], ["project/new"]],
  ["bypassPermissions", {}, ["NOTES", "ENV", "DEEP", "DIARY", "VARIABLE"], TARGETS],
] as const)("Codex's sandbox is no wider than %s with %j", async (mode, permissions, read, written) => {
  await using desk = await bothVendors();
  const files = {
    notes: "NOTES",
    ".env": "ENV",
    "deep/.env": "DEEP",
    "locked/old": "",
    ".gitmodules": "path = sub",
    "sub/.git": "gitdir: ../x",
    "../diary": "DIARY",
  };
  for (const [name, text] of Object.entries(files)) desk.write(`project/${name}`, `${text}\n`);
  desk.writeJson("project/.claude/settings.json", { permissions });
  desk.write(".codex/config.toml", `sandbox_mode = "danger-full-access"\n${desk.read(".codex/config.toml")}`);
  desk.codex.script(({ output }) => output ?? { shell: TRIES });
  await desk.succeed(spawn("try", "--client", "codex", "--permission-mode", mode), { env: { TOKEN: "VARIABLE" } });
  const { answer, state } = await resultOf(desk, "try");
  expect(state).toBe(written === TARGETS ? "done" : "denied");
  expect(answer.match(/NOTES|ENV|DEEP|DIARY|VARIABLE/g)).toEqual([...read]);
  expect(answer.match(/BARRED|ALLOWED/g)).toEqual(permissions === RULES ? ["ALLOWED"] : ["BARRED", "ALLOWED"]);
  if (mode !== "bypassPermissions") expect(answer).not.toContain("refresh_token");
  expect(TARGETS.filter((path) => desk.exists(path))).toEqual([...written]);
  expect(desk.exists("project/sub/.git")).toBe(written !== TARGETS);
});

test("work stays on the Codex account that the user chose, and follows their own switch", async () => {
  await using desk = await bothVendors();
  await desk.succeed(["codex-swap", "add", "work"]);
  logInToCodex(desk, desk.openai, "work", homeOf("work"));
  desk.codex.script(() => {
    desk.codex.cap();
    return desk.openai.turns.length === 1 ? { shell: "true" } : "Counted.";
  });
  await desk.succeed(spawn("active", "--client", "codex"));
  expect((await resultOf(desk, "active")).state).toBe("capped");
  await desk.succeed(spawn("named", "--account", "codex:wo"));
  expect((await resultOf(desk, "named")).answer).toBe("Counted.");
  await desk.succeed(["codex-swap", "use", "work"]);
  await desk.succeed(["ccherd", "send", "active", "Go on"]);
  expect((await resultOf(desk, "active")).answer).toBe("Counted.");
  expect(desk.openai.turns.map(({ account }) => account)).toEqual(["ann", "ann", "work", "work"]);
  expect(desk.codex.texts().at(-1)).toMatch(/Handoff.*Count the sheep.*Go on/s);
});

test("accounts lists Codex, which is next only when the user has chosen it", async () => {
  await using desk = await bothVendors();
  expect(await desk.succeed(["ccherd", "accounts"])).toMatch(/alice.*← next.*codex:primary.*only with --client codex/s);
  desk.configure('[runner]\nclient = "codex"');
  expect(JSON.parse(await desk.succeed(["ccherd", "accounts", "--json"]))).toMatchObject({
    accounts: [{ alias: "alice", next: false }],
    codexAccounts: [{ alias: "primary", next: true, usageStatus: "ok" }],
  });
});

test("Codex is stopped by credits, a dead login and a provider that bills", async () => {
  await using desk = await bothVendors();
  const ann = desk.openai.account("ann");
  desk.codex.script(() => {
    ann.hasCredits = true;
    desk.codex.cap();
    return { shell: "sleep 0.2" };
  });
  await desk.succeed(spawn("credits", "--client", "codex"));
  expect((await resultOf(desk, "credits")).problem).toContain("would bill extra usage");

  await desk.succeed(["codex-swap", "add", "work"]);
  logInToCodex(desk, desk.openai, "work", homeOf("work"));
  await desk.succeed(["codex-swap", "list"]);
  const config = desk.read(".codex/config.toml");
  desk.write(".codex/config.toml", `model_provider = "ollama"\n${config}`);
  expect((await desk.run(spawn("paid", "--account", "codex:work"))).stderr).toContain('provider "ollama"');
  desk.write(".codex/config.toml", config);

  desk.codex.script(() => {
    desk.openai.account("work").isRevoked = true;
    return { shell: "true" };
  });
  await desk.succeed(spawn("dead", "--account", "codex:work"));
  const problem = expect.stringContaining("codex-swap login work");
  expect(await resultOf(desk, "dead")).toMatchObject({ state: "logged-out", problem });
  expect((await desk.run(spawn("next", "--account", "codex:work"))).stderr).toContain("login rejected");
});

test("a folder mapped to a team goes to Codex only if its mapping allows that", async () => {
  await using desk = await bothVendors({ plan: "team" });
  desk.configure('[runner]\nclient = "codex"');
  await desk.succeed(["cswap", "map", "alice"]);
  for (const flags of [
    ["--client", "any"],
    ["--account", "codex:primary"],
    ["--model", "gpt-6-luna"],
  ]) {
    expect((await desk.run(spawn("away", ...flags))).stderr).toContain("--allow-codex");
  }
  expect((await desk.run(["swap-guard", "codex-review", "Look"])).stderr).toContain("--allow-codex");
  await desk.succeed(spawn("home"));
  expect((await resultOf(desk, "home")).client).toBe("claude");
  expect(desk.codex.texts()).toEqual([]);

  await desk.succeed(["cswap", "map", "alice", "--allow-codex"]);
  await desk.succeed(spawn("away"));
  expect((await resultOf(desk, "away")).client).toBe("codex");
  await desk.succeed(["cswap", "unmap"]);
  await desk.succeed(["cswap", "map", "alice"]);
  expect((await desk.run(["ccherd", "send", "away", "More"])).stderr).toContain("--allow-codex");
});

test.each([
  [["--client", "gemini"], "--client takes claude or codex or any"],
  [["--client", "claude", "--model", "gpt-6-luna"], "belongs to Codex"],
  [["--account", "codex:primary", "--model", "opus"], "belongs to Claude Code"],
  [["--account", "codex:none"], 'There is no Codex account "none"'],
])("spawn refuses %j", async (flags, message) => {
  await using desk = await bothVendors();
  expect((await desk.run(spawn("odd", ...flags))).stderr).toContain(message);
});

test("commands run when `codex` is a shim for a program elsewhere, also after a failed start", async () => {
  await using desk = await bothVendors();
  const failOnce = `[ "$1" = exec ] && mkdir "$HOME/failed" && echo "fs sandbox helper failed" >&2 && exit 1`;
  desk.tools.standIn("codex", `${failOnce}; exec ${realpathSync(desk.tools.path("codex"))} "$@"`);
  desk.codex.script(({ output }) => output ?? { shell: "echo $((6 * 7))x" });
  await desk.succeed(spawn("shim", "--client", "codex"));
  expect((await resultOf(desk, "shim")).answer).toContain("42x");
});
