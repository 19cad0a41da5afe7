// The parsers of what other programs write.
import { expect, test } from "bun:test";
import * as fc from "fast-check";
import * as v from "valibot";
import { readPublishes } from "../../lib/clients/claude/artifact-tool.ts";
import { readConversation, readLastMessages } from "../../lib/clients/claude/conversation.ts";
import { parseStreamLine } from "../../lib/clients/claude/headless.ts";
import { parseHookInput } from "../../lib/clients/claude/hook-protocol.ts";
import { parseStatuslineInput } from "../../lib/clients/claude/statusline-input.ts";
import { readContextTokens } from "../../lib/clients/claude/transcript-files.ts";
import { parseUsageResponse } from "../../lib/clients/claude/usage-request.ts";
import { parseCodexHookInput } from "../../lib/clients/codex/hook-protocol.ts";
import { readCodexConversation, readRolloutTail } from "../../lib/clients/codex/rollout.ts";
import { ROLLOUT } from "../../lib/clients/codex/rollout-usage.ts";
import { parseJson } from "../../lib/core/json.ts";
import { markedLines } from "../../lib/core/lines.ts";
import { callsWithoutModel } from "../../lib/features/guards/workflow-script.ts";
import { formatReply, Label, Reply, replyLine } from "../../lib/services/remote/protocol.ts";
import { Sandbox } from "../support/sandbox.ts";
import { anyText, damaged } from "./arbitraries.ts";

const fixture = (name: string) => Bun.file(`${import.meta.dir}/../fixtures/${name}`);
const timestamp = "2027-01-02T08:00:00Z";
const words = fc.tuple(anyText, anyText).map(([one, other]) => `a${one} ${other}z`);
const tokens = fc.integer({ min: 1, max: 900_000 });

const HOOK = { hook_event_name: "Stop", session_id: "s", cwd: "/", context_window: { context_window_size: 9 } };
const WINDOW = { kind: "session", percent: 5, resets_at: timestamp, scope: { model: { display_name: "Fable" } } };
const EXTRA = { is_enabled: true, monthly_limit: 900, used_credits: 5, decimal_places: 2 };
const FIGURES = { five_hour: { utilization: 5, resets_at: timestamp }, limits: [WINDOW], extra_usage: EXTRA };
const METERS = { rateLimitType: "five_hour", unifiedWindows: { five_hour: { utilization: 0.5, resetsAt: 9 } } };

test.each([
  ["statusline input", parseStatuslineInput, await fixture("statusline-after-reply.json").json()],
  ["hook input", parseHookInput, HOOK],
  ["Codex hook input", parseCodexHookInput, HOOK],
  ["usage reply", parseUsageResponse, { type: "control_response", response: { response: { rate_limits: FIGURES } } }],
  ["stream reading", parseStreamLine, { type: "rate_limit_event", rate_limit_info: METERS }],
  ["stream reply", parseStreamLine, { type: "assistant", message: { content: [{ type: "text", text: "Hi" }] } }],
  ["stream result", parseStreamLine, { type: "result", errors: ["x"], permission_denials: [{ tool_name: "Bash" }] }],
])("a %s with any one field damaged gives no error and no NaN", async (_name, parse, payload) => {
  expect(parse(JSON.stringify(payload))).toBeDefined();
  const property = fc.property(damaged(payload), (document) => {
    expect(Bun.inspect(parse(JSON.stringify(document) ?? ""), { depth: 9 })).not.toMatch(/: NaN/);
  });
  await fc.assert(property, { numRuns: 200 });
});

/** A log of these rows, in which each follows a copy of itself that a crash cut short. */
function tornLog(rows: object[], cut: number, eol: string): string {
  const lines = rows.map((row) => JSON.stringify({ timestamp, ...row }));
  return lines.map((line) => line.slice(0, cut % line.length) + eol + line + eol).join("");
}

const turns = fc.array(fc.record({ asked: words, answered: words, tokens }), { minLength: 1 });
const eol = fc.constantFrom("\n", "\r\n");

test("a transcript gives back its requests, its last answer and its size, past any torn lines", async () => {
  await using box = new Sandbox({ kit: false });
  const property = fc.property(turns, fc.nat(), eol, (all, cut, end) => {
    const rows = all.flatMap(({ asked, answered, tokens }) => [
      { type: "user", message: { role: "user", content: asked } },
      {
        type: "assistant",
        message: { role: "assistant", content: [{ type: "text", text: answered }], usage: { input_tokens: tokens } },
      },
    ]);
    const path = box.write("transcript.jsonl", tornLog(rows, cut, end));
    const { answered, tokens } = all.at(-1);
    expect(readConversation(path)).toMatchObject({ requests: all.map(({ asked }) => asked), lastAnswer: answered });
    expect([readContextTokens(path)?.tokens, readLastMessages(path, 1)]).toEqual([
      tokens,
      [{ from: "assistant", text: answered }],
    ]);
  });
  await fc.assert(property, { numRuns: 50 });
});

test("a Codex transcript is read correctly past any torn lines", async () => {
  await using box = new Sandbox({ kit: false });
  const said = (type: string, text: string) => ({ type: "item_completed", item: { type, content: [{ text }] } });
  const property = fc.property(turns, fc.nat(), eol, (all, cut, end) => {
    let total = 0;
    const payloads = all.flatMap(({ asked, answered, tokens }) => {
      total += tokens;
      const last_token_usage = { output_tokens: tokens, total_tokens: tokens };
      const count = { type: "token_count", info: { total_token_usage: { output_tokens: total }, last_token_usage } };
      return [said("UserMessage", asked), said("AgentMessage", answered), count, count];
    });
    const text = tornLog(
      [{ type: "session_meta", payload: { id: "t" } }, ...payloads.map((payload) => ({ type: "event_msg", payload }))],
      cut,
      end,
    );
    const path = box.write("rollout.jsonl", text);
    const { answered, tokens } = all.at(-1);
    expect(readCodexConversation(path)).toMatchObject({
      requests: all.map(({ asked }) => asked),
      lastAnswer: answered,
    });
    expect(readRolloutTail(path).fill?.tokens).toBe(tokens);
    const calls = [];
    ROLLOUT.readLines(markedLines(Buffer.from(text), ROLLOUT.markers), {}, calls);
    expect(calls.map(({ output }) => output)).toEqual(all.map((turn) => turn.tokens));
  });
  await fc.assert(property, { numRuns: 50 });
});

test("a damaged transcript yields no false artifact", async () => {
  await using box = new Sandbox({ kit: false });
  const rows = Bun.JSONL.parse(await fixture("transcripts/artifact.jsonl").text());
  const publishesIn = (some: unknown) =>
    readPublishes(
      box.write(
        "transcript.jsonl",
        [some]
          .flat()
          .map((row) => JSON.stringify(row))
          .join("\n"),
      ),
    ).length;
  const whole = publishesIn(rows);
  expect(whole).toBeGreaterThan(0);
  await fc.assert(
    fc.property(damaged(rows), (some) => publishesIn(some) <= whole),
    { numRuns: 200 },
  );
});

test("a machine's reply is read safely, whatever text surrounds or fills it", async () => {
  const property = fc.property(anyText, anyText, eol, (before, output, end) => {
    const reply = { fleet: 1, version: "1.0.0", output };
    expect(parseJson(Reply, replyLine(`${before}${formatReply(reply)}${end}logout${end}`))).toEqual(reply);
    const label = v.parse(Label, output.repeat(200));
    expect([/\p{Cc}/u.test(label), Bun.stringWidth(label) <= 300]).toEqual([false, true]);
  });
  await fc.assert(property);
});

test("a Workflow call is reported exactly when running the script gives it no model", async () => {
  const leaf = fc.constantFrom(
    'model: "haiku"',
    "model: undefined",
    'label: "model"',
    "...routed",
    "...bare",
    "...{}",
    'schema: { model: "x" }',
    '["model"]: tier',
  );
  const call = fc.array(leaf, { maxLength: 4 }).map((fields) => `agent("task", { ${fields.join(", ")} });`);
  const property = fc.property(fc.array(call), (calls) => {
    const script = ['const tier = "opus", routed = { model: tier }, bare = { label: "x" };', ...calls].join("\n");
    const models = [];
    new Function("agent", script)((_task, options) => models.push(options.model));
    expect(callsWithoutModel(script).map(({ line }) => line)).toEqual(
      models.flatMap((model, index) => (model ? [] : index + 2)),
    );
  });
  await fc.assert(property);
});
