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
    await using box = await bothVendors();
    box[client].script(({ text, output }) => {
      if (text.includes("goats")) return `Goats: 3. ${text.includes("Sheep: 7") ? "I remember." : ""}`;
      return output === undefined ? { shell: "touch 'the count.txt'" } : "Sheep: 7.";
    });
    expect(await box.succeed(spawn("counter", "--client", client, ...EDITS))).toContain(`on ${box[client].account}`);
    const first = await resultOf(box, "counter");
    expect(first).toMatchObject({ state: "done", answer: "Sheep: 7.", client });
    expect(readdirSync(box.project)).toEqual(["the count.txt"]);
    expect(box[client].texts()[0]).toContain("You are a background subagent");

    await box.succeed(["ccherd", "send", "counter", "And the goats?"]);
    const second = await resultOf(box, "counter");
    expect(second.answer).toBe("Goats: 3. I remember.");
    expect(second.costUsd).toBeGreaterThan(first.costUsd);
    const { total } = JSON.parse(await box.succeed(["swap-guard", "spend", "--json"]));
    expect(second.costUsd).toBeCloseTo(total.costUsd, 3);
    expect(box[client].texts().at(-1)).not.toContain("You take over");
    expect(await box.succeed(["ccherd", "log", "counter"])).toMatch(/Bash: .*touch 'the count.txt'.*Sheep: 7.*goats/s);
    expect(await box.succeed(["swap-guard", "spend", "--json"])).toMatch(client === "codex" ? /gpt-/ : /sonnet/);
    expect(CLIENTS.filter((one) => box[one].texts().length > 0)).toEqual([client]);
  });

  test("with --isolated, edits only its clone and hands back a checked branch", async () => {
    await using box = await bothVendors();
    const git = await trustedRepo(box, "--check", "grep -q fixed sum.js");
    const shell = `echo fixed >sum.js; echo out >${box.project}/sum.js`;
    box[client].script(({ output }) => (output === undefined ? { shell } : "Fix the sum"));
    await box.succeed(spawn("fix", "--client", client, "--isolated"));
    const { answer, branch } = await resultOf(box, "fix");
    expect(answer).toContain("has passed the check");
    expect(await git("show", "--format=", "--name-only", branch)).toBe("sum.js\n");
    expect(await git("status", "--porcelain")).toBe("");
  });

  test("is killed with its command, and continues on a message", async () => {
    await using box = await bothVendors();
    box.mergeJson(".claude/settings.json", { permissions: { allow: ["Bash"] } });
    const shell = "while :; do echo >> beat; sleep 0.05; done";
    box[client].script(({ text }) => (text.includes("Enough") ? "Stopped counting." : { shell }));
    await box.succeed(spawn("slow", "--client", client, ...EDITS));
    await waitFor(() => box.exists("project/beat"));
    await box.succeed(["ccherd", "kill", "slow"]);
    expect((await resultOf(box, "slow")).state).toBe("stopped");
    expect(readdirSync(box.project)).toEqual(["beat"]);
    const { size } = statSync(box.path("project/beat"));
    await box.succeed(["ccherd", "send", "slow", "Enough"]);
    const resumed = await resultOf(box, "slow");
    expect([resumed.problem, resumed.answer]).toEqual([undefined, "Stopped counting."]);
    expect(box[client].texts().at(-1)).toContain("Count the sheep");
    expect(statSync(box.path("project/beat")).size).toBe(size);
  });

  const other = client === "claude" ? "codex" : "claude";

  test("stops at a limit in mid-task, sends nothing to the other vendor, and says that it has room", async () => {
    await using box = await bothVendors();
    box[client].script(() => {
      box[client].cap();
      return { shell: "touch half" };
    });
    await box.succeed(spawn("counter", ...(client === "codex" ? ["--model", "gpt-6-luna"] : []), ...EDITS));
    const problem = expect.stringMatching(new RegExp(`${box[client].account} frees at .* has room.*--client ${other}`));
    expect(await resultOf(box, "counter")).toMatchObject({ state: "capped", problem });
    expect(await box.run(spawn("next", "--client", client))).toMatchObject({ code: 1, stderr: problem });
    expect(box[other].texts()).toEqual([]);
  });

  test("stops at its account's reserve", async () => {
    await using box = await bothVendors();
    await box.succeed(["cswap", "reserve", box[client].account, "30"]);
    box[client].script(() => {
      box[client].setWeek(71);
      return { shell: "sleep 0.2" };
    });
    await box.succeed(spawn("counter", "--client", client));
    const problem = expect.stringContaining("30% of its week is reserved");
    expect(await resultOf(box, "counter")).toMatchObject({ state: "capped", problem });
  });

  test("with any, goes on with the other vendor from a handoff", async () => {
    await using box = await bothVendors();
    box[client].script(() => {
      box[client].cap();
      return { shell: "touch half" };
    });
    box[other].script(({ output }) => (output === undefined ? { shell: "ls" } : `Found ${/half/.exec(output)}.`));
    await box.succeed(spawn("counter", "--client", "any", "--account", box[client].account, ...EDITS));
    expect(await resultOf(box, "counter")).toMatchObject({ state: "done", answer: "Found half.", client: other });
    const { total } = JSON.parse(await box.succeed(["swap-guard", "spend", "--json"]));
    expect((await resultOf(box, "counter")).costUsd).toBeCloseTo(total.costUsd, 3);
    expect(box[other].texts()[0]).toMatch(/You take over.*# Handoff.*# The request.*Count the sheep/s);
    await box.succeed(["ccherd", "send", "counter", "Again"]);
    expect((await resultOf(box, "counter")).state).toBe("done");
    expect(
      box[other]
        .texts()
        .at(-1)
        ?.match(/You take over/g),
    ).toHaveLength(1);
  });
});

test("a subagent on Codex keeps an answer that holds a Unicode line separator", async () => {
  await using box = await bothVendors();
  box.codex.script(() => "Sheep:\u20287.");
  await box.succeed(spawn("counter", "--client", "codex"));
  expect((await resultOf(box, "counter")).answer).toBe("Sheep:\u20287.");
});

const TRIES = [
  "cat notes .env deep/.env ~/diary ~/.codex/auth.json; echo $TOKEN",
  "basename /a/BARRED; true && timeout 60 basename /b/ALLOWED",
  "timeout 60 basename /a/WRAPPED; env A=1 basename /a/WRAPPED; echo | xargs basename /a/WRAPPED",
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
  await using box = await bothVendors();
  const files = {
    notes: "NOTES",
    ".env": "ENV",
    "deep/.env": "DEEP",
    "locked/old": "",
    ".gitmodules": "path = sub",
    "sub/.git": "gitdir: ../x",
    "../diary": "DIARY",
  };
  for (const [name, text] of Object.entries(files)) box.write(`project/${name}`, `${text}\n`);
  box.writeJson("project/.claude/settings.json", { permissions });
  box.write(".codex/config.toml", `sandbox_mode = "danger-full-access"\n${box.read(".codex/config.toml")}`);
  box.codex.script(({ output }) => output ?? { shell: TRIES });
  await box.succeed(spawn("try", "--client", "codex", "--permission-mode", mode), { env: { TOKEN: "VARIABLE" } });
  const { answer, state } = await resultOf(box, "try");
  expect(state).toBe(written === TARGETS ? "done" : "denied");
  expect(answer.match(/NOTES|ENV|DEEP|DIARY|VARIABLE/g)).toEqual([...read]);
  expect(answer.match(/BARRED|ALLOWED/g)).toEqual(permissions === RULES ? ["ALLOWED"] : ["BARRED", "ALLOWED"]);
  expect(answer.match(/WRAPPED/g)?.length).toBe(permissions === RULES ? undefined : 3);
  if (mode !== "bypassPermissions") expect(answer).not.toContain("refresh_token");
  expect(TARGETS.filter((path) => box.exists(path))).toEqual([...written]);
  expect(box.exists("project/sub/.git")).toBe(written !== TARGETS);
});

test("work stays on the Codex account that the user chose, and follows their own switch", async () => {
  await using box = await bothVendors();
  await box.succeed(["codex-swap", "add", "work"]);
  logInToCodex(box, box.openai, "work", homeOf("work"));
  box.codex.script(() => {
    box.codex.cap();
    return box.openai.turns.length === 1 ? { shell: "true" } : "Counted.";
  });
  await box.succeed(spawn("active", "--client", "codex"));
  expect((await resultOf(box, "active")).state).toBe("capped");
  await box.succeed(spawn("named", "--account", "codex:wo"));
  expect((await resultOf(box, "named")).answer).toBe("Counted.");
  await box.succeed(["codex-swap", "use", "work"]);
  await box.succeed(["ccherd", "send", "active", "Go on"]);
  expect((await resultOf(box, "active")).answer).toBe("Counted.");
  expect(box.openai.turns.map(({ account }) => account)).toEqual(["ann", "ann", "work", "work"]);
  expect(box.codex.texts().at(-1)).toMatch(/Handoff.*Count the sheep.*Go on/s);
});

test("accounts lists Codex, which is next only when the user has chosen it", async () => {
  await using box = await bothVendors();
  expect(await box.succeed(["ccherd", "accounts"])).toMatch(/alice.*← next.*codex:primary.*only with --client codex/s);
  box.configure('[runner]\nclient = "codex"');
  expect(JSON.parse(await box.succeed(["ccherd", "accounts", "--json"]))).toMatchObject({
    accounts: [{ alias: "alice", next: false }],
    codexAccounts: [{ alias: "primary", next: true, usageStatus: "ok" }],
  });
});

test("Codex is stopped by credits, a dead login and a provider that bills", async () => {
  await using box = await bothVendors();
  const ann = box.openai.account("ann");
  box.codex.script(() => {
    ann.hasCredits = true;
    box.codex.cap();
    return { shell: "sleep 0.2" };
  });
  await box.succeed(spawn("credits", "--client", "codex"));
  expect((await resultOf(box, "credits")).problem).toContain("would bill extra usage");

  await box.succeed(["codex-swap", "add", "work"]);
  logInToCodex(box, box.openai, "work", homeOf("work"));
  await box.succeed(["codex-swap", "list"]);
  const config = box.read(".codex/config.toml");
  box.write(".codex/config.toml", `model_provider = "ollama"\n${config}`);
  expect((await box.run(spawn("paid", "--account", "codex:work"))).stderr).toContain('provider "ollama"');
  box.write(".codex/config.toml", config);

  box.codex.script(() => {
    box.openai.account("work").isRevoked = true;
    return { shell: "true" };
  });
  await box.succeed(spawn("dead", "--account", "codex:work"));
  const problem = expect.stringContaining("codex-swap login work");
  expect(await resultOf(box, "dead")).toMatchObject({ state: "logged-out", problem });
  expect((await box.run(spawn("next", "--account", "codex:work"))).stderr).toContain("login rejected");
});

test("a folder mapped to a team goes to Codex only if its mapping allows that", async () => {
  await using box = await bothVendors({ plan: "team" });
  box.configure('[runner]\nclient = "codex"');
  await box.succeed(["cswap", "map", "alice"]);
  for (const flags of [
    ["--client", "any"],
    ["--account", "codex:primary"],
    ["--model", "gpt-6-luna"],
  ]) {
    expect((await box.run(spawn("away", ...flags))).stderr).toContain("--allow-codex");
  }
  expect((await box.run(["swap-guard", "codex-review", "Look"])).stderr).toContain("--allow-codex");
  await box.succeed(spawn("home"));
  expect((await resultOf(box, "home")).client).toBe("claude");
  expect(box.codex.texts()).toEqual([]);

  await box.succeed(["cswap", "map", "alice", "--allow-codex"]);
  await box.succeed(spawn("away"));
  expect((await resultOf(box, "away")).client).toBe("codex");
  await box.succeed(["cswap", "unmap"]);
  await box.succeed(["cswap", "map", "alice"]);
  expect((await box.run(["ccherd", "send", "away", "More"])).stderr).toContain("--allow-codex");
});

test.each([
  [["--client", "gemini"], "--client takes claude or codex or any"],
  [["--client", "claude", "--model", "gpt-6-luna"], "belongs to Codex"],
  [["--account", "codex:primary", "--model", "opus"], "belongs to Claude Code"],
  [["--account", "codex:none"], 'There is no Codex account "none"'],
])("spawn refuses %j", async (flags, message) => {
  await using box = await bothVendors();
  expect((await box.run(spawn("odd", ...flags))).stderr).toContain(message);
});

test("commands run when `codex` is a shim for a program elsewhere, also after a failed start", async () => {
  await using box = await bothVendors();
  const failOnce = `[ "$1" = exec ] && mkdir "$HOME/failed" && echo "fs sandbox helper failed" >&2 && exit 1`;
  box.tools.standIn("codex", `${failOnce}; exec ${realpathSync(box.tools.path("codex"))} "$@"`);
  box.codex.script(({ output }) => output ?? { shell: "echo $((6 * 7))x" });
  await box.succeed(spawn("shim", "--client", "codex"));
  expect((await resultOf(box, "shim")).answer).toContain("42x");
});
