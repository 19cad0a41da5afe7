import { expect, test } from "bun:test";
import * as fc from "fast-check";
import policy from "../../../lib/assets/policies/ULTRACODE.md" with { type: "text" };
import { defaultModelOf } from "../../../lib/clients/claude/agents.ts";
import guardRouting from "../../../lib/features/guards/routing.ts";
import { contextIn } from "../../support/context.ts";
import { Sandbox } from "../../support/sandbox.ts";
import { replyRow } from "../../support/transcripts.ts";

async function isBlocked(box, tool_input, { env, ...hook } = {}) {
  const input = {
    session_id: "s",
    cwd: box.project,
    model: "claude-fable-5-2",
    tool_name: "Agent",
    tool_input,
    ...hook,
  };
  return (await guardRouting(contextIn(box, { env }), input))?.deny !== undefined;
}

const SETTINGS = ".config/overkit/config.toml";

test("only a session on the configured top tier is guarded, once the guard is on", async () => {
  await using box = new Sandbox({ kit: false });
  expect(await isBlocked(box, {})).toBe(false);
  box.write(SETTINGS, "[guards]\nrouting = true\n");
  expect(await isBlocked(box, {}, { model: "claude-opus-5-6" })).toBe(false);
  expect(await isBlocked(box, { model: "fable" })).toBe(false);
  expect(await isBlocked(box, {}, { env: { OVERCLAUDE_ROUTE_GUARD: "OFF" } })).toBe(false);
  const transcript_path = box.write("session.jsonl", replyRow({ id: "1", model: "claude-fable-5-2" }));
  expect(await isBlocked(box, {}, { model: undefined, transcript_path })).toBe(true);
  box.write(SETTINGS, '[guards]\nrouting = true\ntopTier = "Fable, Opus"\n');
  expect(await isBlocked(box, {}, { model: "claude-opus-5-6" })).toBe(true);
});

test("a definition passes if it names a model, wherever the client finds it", async () => {
  await using box = new Sandbox({ kit: false });
  box.write(SETTINGS, "[guards]\nrouting = true\n");
  const definition = (name, model) =>
    `\uFEFF---\r\nname: ${name}\r\ndescription: Use when: asked\r\n${model}\r\n---\r\n`;
  box.write(".claude/agents/team/any-name.md", definition("mine", 'model: "haiku"'));
  box.write(".claude/agents/shadowed.md", definition("shadowed", "model: haiku"));
  box.write("project/.claude/agents/shadowed.md", definition("shadowed", "model: inherit"));
  box.write(".claude/agents/prose.md", `${definition("prose", "color: red")}model: haiku`);
  box.write("cache/agents/helper.md", definition("helper", "model: sonnet"));
  box.writeJson(".claude/plugins/installed_plugins.json", {
    plugins: { "kit@shop": [{ installPath: box.path("cache") }] },
  });
  const verdicts = async (types, hook) =>
    Promise.all(types.map((subagent_type) => isBlocked(box, { subagent_type }, hook)));
  expect(await verdicts(["mine", "kit:helper", "statusline-setup"])).toEqual([false, false, false]);
  expect(await verdicts(["shadowed", "prose", "Plan", "constructor"])).toEqual([true, true, true, true]);
  const withDefault = { env: { CLAUDE_CODE_SUBAGENT_MODEL: "haiku" } };
  expect(await verdicts(["general-purpose", "Plan", "shadowed"], withDefault)).toEqual([false, true, true]);
});

test("a fork passes only when it names the model that it will really run on", async () => {
  await using box = new Sandbox({ kit: false });
  box.write(SETTINGS, "[guards]\nrouting = true\n");
  const fork = (model) => isBlocked(box, { subagent_type: "fork", model });
  expect([await fork(), await fork("haiku"), await fork("fable")]).toEqual([true, true, false]);
});

test("a workflow is checked whether it comes inline, from a file or by name", async () => {
  await using box = new Sandbox({ kit: false });
  box.write(SETTINGS, "[guards]\nrouting = true\n");
  box.write("project/.claude/workflows/saved.js", 'await agent("a")');
  box.write(".claude/agents/scout.md", "---\nname: scout\nmodel: haiku\n---\n");
  const workflow = (input) => isBlocked(box, input, { tool_name: "Workflow" });
  expect(await workflow({ scriptPath: ".claude/workflows/saved.js", script: "" })).toBe(true);
  expect(await workflow({ name: "saved" })).toBe(true);
  expect(await workflow({ name: "built-in" })).toBe(false);
  expect(await workflow({ script: 'agent("a", { agentType: "scout" })' })).toBe(false);
});

test("the policy that every session loads stays under 5 KB", () => {
  expect(Buffer.byteLength(policy)).toBeLessThan(5000);
});

test("an agent's name and model are read from front matter however it is quoted, ordered and saved", async () => {
  await using box = new Sandbox({ kit: false });
  box.write(SETTINGS, "[guards]\nrouting = true\n");
  const line = (key, value) =>
    fc
      .tuple(
        fc.constantFrom(": ", ":\t", " :  "),
        fc.constantFrom("", '"', "'"),
        fc.constantFrom("", " ", " # model: x"),
      )
      .map(([colon, quote, end]) => `${key}${colon}${quote}${value}${quote}${end}`);
  const others = [
    "description: Use when: it's #1",
    "notes: |\n  model: opus\n  name: other",
    "# model: opus",
    "models: a",
  ];
  const agent = fc
    .tuple(fc.constantFrom("scout", "c#-expert", "Code Reviewer"), fc.constantFrom("haiku", "opus[1m]", "", undefined))
    .chain(([name, model]) =>
      fc
        .tuple(line("name", name), model === undefined ? fc.constant("") : line("model", model), fc.subarray(others))
        .chain((lines) => fc.shuffledSubarray(lines.flat(), { minLength: lines.flat().length }))
        .map((lines) => ({ name, model, text: `---\n${lines.join("\n")}\n---\nmodel: sonnet\n` })),
    );
  const property = fc.property(agent, fc.constantFrom("\n", "\r\n"), fc.constantFrom("", "\ufeff"), (one, eol, bom) => {
    box.write(".claude/agents/any.md", bom + one.text.replaceAll("\n", eol));
    expect(defaultModelOf(contextIn(box), box.project, one.name)).toBe(one.model || undefined);
  });
  await fc.assert(property);
});
