import { expect, test } from "bun:test";
import { hookTrust } from "../../../../lib/app/install/codex/part.ts";
import { modelForRole, ROLES } from "../../../../lib/app/install/codex/policy.ts";
import { instructionsOverride, primaryAccount } from "../../../../lib/clients/codex/homes.ts";
import { applyParts } from "../../../../lib/services/installer/engine.ts";
import { codexWith, homeOf } from "../../../accounts/codex/setup.ts";
import { CodexTerminal } from "../../../support/codex.ts";
import { contextIn } from "../../../support/context.ts";
import { Sandbox } from "../../../support/sandbox.ts";
import { install, overkit, snapshot } from "../helpers.ts";

const THEIR_HOOKS = { hooks: { Stop: [{ hooks: [{ type: "command", command: 'touch "$HOME/their-hook-ran"' }] }] } };

test("the user's Codex files survive install and uninstall byte for byte", async () => {
  await using box = new Sandbox();
  await codexWith(box, "work");
  box.writeJson(".codex/hooks.json", THEIR_HOOKS);
  box.write(".codex/AGENTS.md", "Be brief.");
  box.write(".codex/skills/handoff/SKILL.md", "Their own skill.");
  const override = box.write(".codex/AGENTS.override.md", "Only this.");
  const before = snapshot(box, ".codex");

  const report = await install(box);
  expect(report).toContain("Hooks need review");
  expect(report).toContain("AGENTS.override.md hides the routing policy");
  expect(instructionsOverride(primaryAccount(contextIn(box)))).toBe(override);
  expect(box.read(".codex/config.toml")).toStartWith("# The user's own comment\n");
  expect(box.read(".codex/config.toml")).not.toContain("trusted_hash");
  expect(Object.keys(snapshot(box, ".codex/skills/handoff"))).toHaveLength(2);
  // Changing this entry would make every user trust it again.
  const ours = { type: "command", command: '"$HOME/.local/lib/overkit/bin/ctx-watch" codex', timeout: 15 };
  expect(box.readJson(".codex/hooks.json").hooks).toEqual({
    Stop: [...THEIR_HOOKS.hooks.Stop, { hooks: [ours] }],
    SessionStart: [{ hooks: [{ ...ours, additionalContextLimit: 30_000 }] }],
    UserPromptSubmit: [{ hooks: [ours] }],
    PreCompact: [{ hooks: [ours] }],
    PostModelRequest: [{ hooks: [ours] }],
  });
  expect(await install(box)).toContain("Nothing to change");
  await overkit(box, ["uninstall"]);
  expect(snapshot(box, ".codex")).toEqual(before);
  expect(snapshot(box, homeOf("work"))).not.toContainKey(`${homeOf("work")}/agents`);
});

test("install changes the trust of no Codex hook on any account", async () => {
  await using box = new Sandbox();
  const service = await codexWith(box, "work");
  box.writeJson(".codex/hooks.json", THEIR_HOOKS);
  const ctx = contextIn(box);
  const trustIn = async (home: string) => (await hookTrust(ctx, { name: "any", home: box.path(home) })).state;
  const trustAsUser = async () => {
    const codex = new CodexTerminal(box, service);
    await codex.trustHooks();
    await codex.quit();
  };
  await trustAsUser();
  expect(await trustIn(".codex")).toBe("missing");
  await install(box);
  await box.succeed(["codex", "exec", "--skip-git-repo-check", "hello"]);
  expect(box.exists("their-hook-ran")).toBe(true);
  expect(await trustIn(".codex")).toBe("untrusted");

  await trustAsUser();
  await install(box);
  expect([await trustIn(".codex"), await trustIn(homeOf("work"))]).toEqual(["trusted", "untrusted"]);
  await overkit(box, ["uninstall"]);
  expect(box.read(".codex/config.toml")).not.toContain("status_line");
  expect(box.read(".codex/config.toml")).toContain("trusted_hash");
});

test("install says so when Codex would skip the whole of hooks.json", async () => {
  await using box = new Sandbox();
  for (const text of ["\ufeff{}", "{ // mine\n}", '{ "version": 1 }']) {
    box.write(".codex/hooks.json", text);
    expect(await install(box)).toContain("Codex runs no hook in ~/.codex/hooks.json");
    const ctx = contextIn(box);
    expect([text, (await hookTrust(ctx, primaryAccount(ctx))).state]).toEqual([text, "missing"]);
  }
});

test("each spawned role's request names that role's model and effort, on a linked account too", async () => {
  await using box = new Sandbox();
  const service = await codexWith(box, "work");
  await install(box);
  const roleOf = (text: string) => ROLES.find(({ instructions }) => text.includes(instructions))?.name;
  const spawned = () =>
    service.turns.flatMap(({ text, model, effort }) => (roleOf(text) ? `${roleOf(text)} ${model} ${effort}` : []));
  let calls = 0;
  service.script = ({ text }) => {
    if (roleOf(text)) return "Done.";
    if (spawned().length === ROLES.length) return "All four have run.";
    const role = calls === spawned().length ? ROLES[calls++]?.name : undefined;
    if (!role) return { shell: "sleep 0.1" };
    return {
      call: "spawn_agent",
      arguments: { task_name: role, message: "Go.", agent_type: role, fork_turns: "none" },
    };
  };
  await box.succeed(["codex-swap", "run", "work", "--", "exec", "--skip-git-repo-check", "$ultracode tidy up"]);
  expect(service.turns[0]?.text).toMatch(/Delegating work.*asked for a multi-agent run/s);
  expect(spawned()).toEqual([
    "scout gpt-6-luna low",
    "worker gpt-6.1-terra medium",
    "reviewer gpt-6.2-sol high",
    "judge gpt-6.2-sol xhigh",
  ]);
});

test("install does not override the user's Codex roles, skills or provider", async () => {
  await using box = new Sandbox();
  const service = await codexWith(box);
  await install(box);
  const config = `${box.read(".codex/config.toml")}\n[agents.scout]\ndescription = "Mine"\n`;
  box.write(".codex/config.toml", config);
  box.write(".codex/agents/mine.toml", 'name = "reviewer"\ndescription = "Mine"\ndeveloper_instructions = "Look."\n');
  box.write(".agents/skills/notes/SKILL.md", '---\r\nname: "handoff"\r\ndescription: Mine\r\n---\r\nTheir own skill.');
  box.write(".agents/skills/README.md", "No skill.");
  expect(await install(box)).toContain('Codex keeps your own "handoff", from ~/.agents/skills/notes/SKILL.md');
  const { stderr } = await box.run(["codex", "exec", "--skip-git-repo-check", "$handoff"]);
  expect(stderr).not.toContain("duplicate agent role");
  expect(service.turns[0]?.text).toContain("Their own skill.");

  box.write(".codex/config.toml", `model_provider = "ollama"\n${config}`);
  await install(box);
  expect(box.read(".codex/agents/worker.toml")).not.toContain("model");
});

test("a policy block counts as the user's when its words change, but not when it is rewrapped", async () => {
  await using box = new Sandbox({ kit: false });
  const path = box.write("AGENTS.md", "Mine.\n");
  const ctx = contextIn(box);
  const wish = (body: string) =>
    applyParts(ctx, [
      { name: "x", edits: () => [{ kind: "block", path, comment: "html", body, keepsUserVersion: true }] },
    ]);
  await wish("Work alone\nwhen it is small.");
  box.write(path, box.read(path).replace("alone\nwhen", "alone when"));
  await wish("Work alone\nwhen it is tiny.");
  expect(box.read(path)).not.toContain("small");
  const wrapped = box.read(path).replace("alone\nwhen", "alone when");
  box.write(path, wrapped.replace("tiny", "late"));
  expect(await wish("Work alone\nwhen it is tiny.")).toMatchObject([{ state: "kept" }]);
  expect(box.read(path)).toBe(wrapped.replace("tiny", "late"));
  box.write(path, wrapped);
  await applyParts(ctx, []);
  expect(box.read(path)).toBe("Mine.\n");
});

test("a role falls back to another model, a lower effort, or the session's own", () => {
  const judge = ROLES[3] as (typeof ROLES)[number];
  expect(modelForRole(judge, [{ slug: "gpt-9", efforts: ["low", "high", "max"] }])).toEqual({
    model: "gpt-9",
    effort: "high",
  });
  expect(modelForRole(judge, [])).toEqual({ model: undefined, effort: undefined });
});

const FOOTER = { status_line: ["a", "b"], colours: true };

test.each([
  ["is empty", ""],
  ["has no last line end", 'model = "x" # why'],
  ["has the table", '# top\n[tui] # mine\ntheme = "é"   # dark\n\n[other]\nn = 1.0\n'],
  ["has one of the other keys", "[tui]\ncolours = false\n"],
  ["has only a table inside it", "[tui.notices]\nseen = 1\n"],
  ["has stray spaces and mixed line ends", '# top  \r\n[tui]  \ntheme = "x" \r\n'],
  ["has it inline", 'tui = { theme = "x" }\n'],
  ["has it dotted", 'tui.theme = "x"\n\n[other]\nn = 1\n'],
  ["was saved on Windows", '\ufeff# top\r\n[tui]\r\ntheme = "x"\r\n'],
])("defaults are added to a config that %s, and taken out to the byte", async (_case, text) => {
  await using box = new Sandbox({ kit: false });
  const path = box.write("config.toml", text);
  const ctx = contextIn(box);
  await applyParts(ctx, [{ name: "x", edits: () => [{ kind: "tomlDefaults", path, table: "tui", values: FOOTER }] }]);
  const parsed = (toml: string) => Bun.TOML.parse(toml.replace("\ufeff", "")) as { tui?: object };
  expect(parsed(box.read(path))).toEqual({ ...parsed(text), tui: { ...FOOTER, ...parsed(text).tui } });
  await applyParts(ctx, []);
  expect(box.read(path)).toBe(text);
});

test("install overwrites neither a user's footer nor a config that does not parse", async () => {
  await using box = new Sandbox();
  box.write(".codex/config.toml", "[tui\n");
  expect((await overkit(box, ["install", "--codex"])).stderr).toContain("config.toml is not valid TOML (line 1)");
  expect(box.exists(".codex/hooks.json")).toBe(false);
  box.write(".codex/config.toml", '[tui]\nstatus_line = ["model"]\n');
  await install(box);
  expect(box.read(".codex/config.toml")).toBe('[tui]\nstatus_line = ["model"]\n');
});

test("OpenClaw's agents change only after the user has seen and accepted the change", async () => {
  await using box = new Sandbox();
  // Like the real one, it reads a patch and writes its config. This one does no merging.
  box.tools.standIn("openclaw", 'cat > "$(printenv OPENCLAW_CONFIG_PATH || echo "$HOME/.openclaw/openclaw.json")"');
  const theirs = '{ agents: { entries: { main: {}, judge: {} } }, token: "made-up-secret" } // mine';
  box.write(".openclaw/openclaw.json", theirs);
  const report = await install(box, ["--openclaw"]);
  expect(report).toContain('+ agents.entries.scout.thinkingDefault = "low"');
  expect(report).toContain('allowAgents = ["main","scout","worker","reviewer"]');
  expect(report).not.toContain("made-up-secret");
  expect(box.read(".openclaw/openclaw.json")).toBe(theirs);

  await install(box);
  const folder = (await box.succeed(["overkit", "skill-path"])).trim();
  expect(box.read(".openclaw/skills/overkit-ultracode/SKILL.md")).toBe(box.read(`${folder}/SKILL.md`));
  await install(box, ["--openclaw", "--yes"]);
  expect(Object.keys(box.readJson(".openclaw/openclaw.json").agents.entries)).toEqual(["scout", "worker", "reviewer"]);
  await overkit(box, ["uninstall"]);
  expect(box.exists(".openclaw/skills")).toBe(false);
});
