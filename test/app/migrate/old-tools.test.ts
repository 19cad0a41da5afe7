import { expect, test } from "bun:test";
import { lstatSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { readRoster } from "../../../lib/accounts/logins/roster.ts";
import { planMigration } from "../../../lib/app/migrate/migration.ts";
import { formatHeader, packageFileName } from "../../../lib/features/handoff/package.ts";
import { readChoices } from "../../../lib/features/subagents/folders.ts";
import { contextIn } from "../../support/context.ts";
import { Keychain } from "../../support/keychain.ts";
import { logIn } from "../../support/logins.ts";
import { Sandbox } from "../../support/sandbox.ts";
import { register } from "../commands/cswap/setup.ts";
import { install, link, overkit, snapshot } from "../install/helpers.ts";
import { BACKUPS, pythonLauncher } from "./helpers.ts";

const hook = (command: string) => ({ type: "command", command });
const block = (name: string, body: string) => `\n# --- ${name} (begin) ---\n${body}\n# --- ${name} (end) ---\n`;
const agent = (...words: string[]) => `<array>${words.map((word) => `<string>${word}</string>`).join("")}</array>`;
const setting = async (box: Sandbox, key: string) => (await box.succeed(["overkit", "config", "get", key])).trim();

const SCRIPTS = ["hooks/handoff-inject.sh", "hooks/ctx-watch.sh", "statusline-command.sh"];
const OWN_SETTINGS = {
  model: "opus",
  permissions: { allow: ["Bash(ls *)"] },
  hooks: { UserPromptSubmit: [{ hooks: [hook("echo mine")] }] },
};
const WITH_OVERCLAUDE = {
  model: "opus",
  permissions: { allow: ["Bash(cswap *)", "Bash(ls *)", "Bash(swap-guard *)"] },
  hooks: {
    SessionStart: [{ matcher: "startup", hooks: [hook("bash ~/.claude/hooks/handoff-inject.sh")] }],
    UserPromptSubmit: [
      { hooks: [hook("bash ~/.claude/hooks/ctx-watch.sh"), hook("echo mine")] },
      { hooks: [hook("~/.local/bin/swap-guard budget --hook")] },
    ],
    StopFailure: [{ matcher: "rate_limit", hooks: [hook("~/.local/bin/swap-guard ratelimit")] }],
  },
  statusLine: hook("bash ~/.claude/statusline-command.sh"),
};

test("overkit replaces overclaude without losing its choices, tokens or packages", async () => {
  await using box = new Sandbox({ keychain: true, env: { OVERKIT_SCHEDULER: "launchd" } });
  box.tools.remove("codex");
  await register(box, "work");
  const { email = "" } = readRoster(contextIn(box)).live ?? {};
  link(box, ".claude/settings.json", box.writeJson("dotfiles/settings.json", WITH_OVERCLAUDE));
  for (const name of SCRIPTS) box.write(`.claude/${name}`, 'STATE="$HOME/.claude-swap-backup"\nRELAY="$STATE/ctx"\n');
  box.write(".local/bin/swap-guard", '#!/bin/bash\nSTATE="$HOME/.claude-swap-backup"\n', 0o755);
  box.write(".claude/skills/swap/SKILL.md", "First run swap-guard preflight.");
  box.write(".claude/ULTRACODE.md", "# ULTRACODE.md — Model & Effort Routing\n");
  box.write(".claude/CLAUDE.md", "Be brief.\r\n@ULTRACODE.md\r\n");
  box.write(".zshrc", `export A=1\n${block("claude-swap integration", "claude() { :; }")}export B=2\n`);
  box.write(
    "Library/LaunchAgents/com.overclaude.autoswap.plist",
    agent("/x/swap-guard", "auto", "tick", "--threshold", "95"),
  );
  box.write(".claude-swap-backup/instant-swap.off", "");
  box.writeJson(".claude-swap-backup/fleet.json", { hosts: [{ name: "mini" }] });
  box.writeJson(".claude-swap-backup/tokens.json", { [email]: { expires: Date.now() / 1000 + 10.5 * 86_400 } });
  new Keychain(join(box.root, "state/keychain"), email).write("overclaude-token", "sk-ant-oat01-long-lived");
  const header = formatHeader({ folder: box.project, createdAt: Date.now() });
  box.write(
    `.claude-swap-backup/${packageFileName(box.project)}`,
    `${header}\n# Handoff — mend the gate\n## Goal\nx\n`,
  );
  await install(box);
  expect(box.read(".local/bin/swap-guard")).toStartWith("#!");

  expect((await overkit(box, ["migrate", "--yes"])).stdout).toContain("then run: fleet add mini");
  const { statusLine, ...settings } = box.readJson(".claude/settings.json");
  expect(settings).toEqual(OWN_SETTINGS);
  expect(statusLine.command).toContain("/overkit/bin/statusline");
  expect(lstatSync(box.path(".claude/settings.json")).isSymbolicLink()).toBe(true);
  expect(box.read(".zshrc")).toStartWith("export A=1\nexport B=2\n");
  expect(box.read(".claude/CLAUDE.md")).toBe("Be brief.\r\n\r\n@~/.claude/ULTRACODE.md\r\n");
  expect([...SCRIPTS, "skills/swap"].filter((name) => box.exists(`.claude/${name}`))).toEqual([]);
  expect(box.tools.calls("launchctl").join("\n")).toMatch(/bootout.*com\.overclaude\.autoswap/);
  const keys = ["autoswitch.enabled", "autoswitch.threshold", "swap.instant"];
  expect(await Promise.all(keys.map((key) => setting(box, key)))).toEqual(["true", "95", "false"]);
  expect(await box.succeed(["swap-guard", "handoff", "history"])).toContain("mend the gate");
  const { stdout } = await overkit(box, ["doctor"]);
  expect(stdout).toMatch(/token of work expires in 10d\.\n.*Run: swap-guard token add work.*\n\n1 problem\./);

  const backup = box.path(BACKUPS, readdirSync(box.path(BACKUPS))[0] ?? "");
  await box.succeed(["overkit", "uninstall"]);
  await box.succeed(["bash", "-c", 'cp -R "$1"/home/. ~', "bash", backup]);
  expect(box.readJson("dotfiles/settings.json")).toEqual(WITH_OVERCLAUDE);
  expect((await box.run(["swap-guard"])).code).toBe(0);
  expect(box.read(".local/bin/swap-guard")).toStartWith("#!");
});

test("files of the user's own that only share a name are no reason to migrate", async () => {
  await using box = new Sandbox({ kit: false });
  const names = [
    ...[...SCRIPTS, "skills/handoff/SKILL.md", "skills/ccherd/SKILL.md", "ULTRACODE.md", "commands/queue.md"].map(
      (name) => `.claude/${name}`,
    ),
    ...["cswap", "swap-guard", "codex-swap", "ccherd", "overnight"].map((name) => `.local/bin/${name}`),
    ".codex/skills/handoff/SKILL.md",
    "Library/LaunchAgents/com.overclaude.keepalive.plist",
  ];
  for (const name of names) box.write(name, "#!/bin/sh\necho mine\n");
  box.write(".claude/statusline-command.sh", "jq . ~/.claude-swap-backup/cache/usage.json");
  box.write(".claude/CLAUDE.md", "@ULTRACODE.md\n");
  box.writeJson(".claude/settings.json", {
    ...WITH_OVERCLAUDE,
    hooks: { SessionStart: WITH_OVERCLAUDE.hooks.SessionStart },
  });
  expect(planMigration(contextIn(box))).toEqual([]);
});

test("a block without its end marker stops the migration with its line number", async () => {
  await using box = new Sandbox();
  box.write(".zshrc", "one\n# --- claude-swap integration (begin) ---\nmine\n");
  box.write(".local/bin/cswap", pythonLauncher("claude_swap"), 0o755);
  const before = snapshot(box);
  expect(await overkit(box, ["migrate", "--yes"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("line 2"),
  });
  expect(snapshot(box)).toEqual(before);
});

test("migrating overcodex, ccherd and claude-overnight together keeps the user's own lines", async () => {
  await using box = new Sandbox();
  const handler = (command: string) => `[[hooks.Stop.hooks]]\ntype = "command"\ncommand = "${command}"\n`;
  const old = handler("bash /h/.codex/hooks/overcodex-notify.sh");
  const trusted = '[projects."/code"]\ntrust_level = "trusted"';
  const hooks = `# wiring\n[[hooks.Stop]]\n${old}\n[[hooks.Stop]]\n${old}${handler("mine")}${trusted}`;
  box.write(".codex/config.toml", `model = "x"\n${block("overcodex hooks", hooks)}`);
  box.write(".codex/AGENTS.md", `Mine.\n${block("overcodex ultracode", "Their policy.")}`);
  box.write(".codex/hooks/overcodex-notify.sh", "# overcodex-notify.sh");
  box.write(".codex/skills/handoff/SKILL.md", "An overcodex handoff.");
  box.write(".local/bin/codex-swap", '#!/bin/bash\nROOT="$HOME/.codex-accounts"\n', 0o755);
  box.write(".zshrc", block("overcodex integration", "codex() { :; }"));

  const seats = ["ann", "bob", "cy", "dee"].map((name) => box.service.addAccount(name));
  for (const [index, dir] of [undefined, ".claude-work", ".claude-work2", ".claude-other"].entries()) {
    logIn(box, seats[index] as (typeof seats)[number], dir);
  }
  box.writeJson(".config/ccherd/config.json", {
    dirs: ["~/.claude", "~/.claude-other"],
    schemas: ["~/.claude-work"],
    organizations: seats.slice(0, 3).map(({ organizationUuid }) => ({ uuid: organizationUuid })),
    policy: { "weekly-limit": 80 },
  });
  box.write(".claude/skills/ccherd/SKILL.md", "# Agents across Claude accounts (`ccherd`)\n");
  for (const name of ["ccherd", "overnight"]) box.write(`.local/bin/${name}`, pythonLauncher(name), 0o755);
  box.writeJson(".overnight/queue/20270101000000-abcdef.json", { id: "20270101000000-abcdef", prompt: "why tides" });

  expect((await overkit(box, ["migrate", "--yes"])).code).toBe(0);
  expect(Bun.TOML.parse(box.read(".codex/config.toml"))).toMatchObject({
    model: "x",
    hooks: { Stop: [{ hooks: [{ command: "mine" }] }] },
    projects: { "/code": { trust_level: "trusted" } },
  });
  const edited = [".codex/config.toml", ".codex/AGENTS.md", ".zshrc", ".codex/skills/handoff/SKILL.md"];
  expect(edited.filter((name) => /overcodex|Their policy/.test(box.read(name)))).toEqual([]);
  const { accounts } = readRoster(contextIn(box));
  expect(accounts.map(({ alias, adopted }) => [alias, adopted])).toEqual([
    [undefined, false],
    ["work", true],
    ["work2", true],
  ]);
  expect(readChoices(contextIn(box))).toMatchObject({ families: [box.path(".claude-work")], hasUserSkill: true });
  expect(box.read(".claude/skills/ccherd/SKILL.md")).toContain("ccherd spawn");
  expect(await setting(box, "herd.weeklyLimit")).toBe("80");
  expect(await box.succeed(["overnight", "list"])).toContain("why tides");
  expect(planMigration(contextIn(box))).toEqual([]);
});
