import { expect, test } from "bun:test";
import { callsWithoutModel } from "../../../lib/features/guards/workflow-script.ts";

test.each([
  'agent("a")',
  'agent("use model: haiku", { label: "model" })',
  'agent("a" /* , { model: "haiku" } */)',
  'agent("a", { schema: { model: "x" } })',
  'agent("a", { model: undefined })',
  'agent("a", { model: "inherit" })',
  'const base = { label: "x" }; agent("a", { ...base })',
  'const none = { model: undefined }; agent("a", { model: "haiku", ...none })',
  'agent("a", { ...(args.big && { model: "opus" }) })',
  'agent("a", args.big ? { model: "opus" } : {})',
  'const tiers = { bulk: "haiku" }; agent("a", { model: tiers.blk })',
  'const o = { model: "haiku" }; { const o = {}; agent("a", o) }',
  'await parallel(args.files.map((file) => () => agent(file, { phase: "read" })))',
  'const run = (prompt, o = {}) => agent(prompt, { ...o }); run("a", { model: "haiku" }); run("b")',
  'const spawn = agent; return await spawn("a")',
  "await Promise.all(args.files.map(agent))",
  "const spawn = agent; await Promise.all(Array.from(args.files, spawn))",
  "await pipeline(args.files, agent)",
  // biome-ignore lint/suspicious/noTemplateCurlyInString: this is the script's own template
  'log(`${await agent("a")}`)',
])("%s names no model", (script) => {
  expect(callsWithoutModel(`export const meta = {}\n${script}`)).toEqual([{ line: 2, agentType: undefined }]);
});

test.each([
  'agent("a)", { "model": `haiku` })',
  '// agent("a")\nlog("agent(1)", `agent(2)`, /agent(3)/); tools.agent("a")',
  'const model = "haiku"; agent("a", { model })',
  'const base = { model: "haiku" }, more = { ...base }; agent("a", { ...more, ...{ label: "x" } })',
  'const roles = { read: { model: "haiku" } }; agent("a", roles.read)',
  'agent("a", { model: args.model ?? "sonnet" })',
  'const o = {}; o.model = "haiku"; agent("a", o)',
  'const o = {}; Object.assign(o, { model: "haiku" }); agent("a", o)',
  'let o; o = { model: "haiku" }; agent("a", o)',
  'function run(prompt, o) { return agent(prompt, o) } run("a", { model: "haiku" })',
  'for (const o of args.jobs) await agent("a", o); args.jobs.map(({ p, o }) => agent(p, o))',
  'agent("a", options())',
  'args.agents.map((agent) => agent("a"))',
  'const a = { ...b }, b = { ...a.x }; agent("a", a)',
  'const run = (start) => start("a", { model: "haiku" }); run(agent)',
  "const agent = (file) => file; args.files.map(agent)",
  "agent(",
])("%s passes", (script) => {
  expect(callsWithoutModel(script)).toEqual([]);
});

test("a call's agent type is reported, since its definition may name the model", () => {
  expect(callsWithoutModel('agent("a", { agentType: "scout" })')).toEqual([{ line: 1, agentType: "scout" }]);
});
