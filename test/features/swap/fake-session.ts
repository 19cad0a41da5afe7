// Stands in for a running client where a test must set the clock or the order of events: a registry entry, an inbox
// and a transcript. Its hooks run in the test's process, and nothing is started in the background.

import { appendFileSync } from "node:fs";
import type { HookInput } from "../../../lib/clients/claude/hook-protocol.ts";
import { followUp } from "../../../lib/features/swap/follow-up.ts";
import onFailure from "../../../lib/features/swap/on-failure.ts";
import onPrompt from "../../../lib/features/swap/on-prompt.ts";
import onStop from "../../../lib/features/swap/on-stop.ts";
import { readWakeStep } from "../../../lib/features/swap/wake.ts";
import { contextIn } from "../../support/context.ts";
import type { Sandbox } from "../../support/sandbox.ts";

export function standInSession(box: Sandbox, { pid = process.pid } = {}) {
  const id = crypto.randomUUID();
  const unix = box.path(`../tmp/${id.slice(0, 8)}.sock`);
  const transcript = box.write(`.claude/projects/p/${id}.jsonl`, '{"type":"session-owner"}\n');
  const received: string[] = [];
  box.own(Bun.listen({ unix, socket: { data: (_socket, bytes) => void received.push(bytes.toString()) } }));
  box.writeJson(`.claude/sessions/${pid}.json`, { pid, sessionId: id, status: "idle" });
  box.tools.standIn("background", "");
  const ctx = contextIn(box, {
    env: { CLAUDE_PID: String(pid), CLAUDE_CODE_MESSAGING_SOCKET: unix },
    commandFor: () => [box.tools.path("background")],
  });
  ctx.setNow(Date.now());
  let promptId = "";
  const row = (fields) =>
    appendFileSync(transcript, `${JSON.stringify({ timestamp: new Date(ctx.now()).toISOString(), ...fields })}\n`);
  const input = (fields) =>
    ({
      session_id: id,
      transcript_path: transcript,
      prompt_id: promptId,
      model: "claude-opus-5-6",
      ...fields,
    }) as HookInput;
  const fail = (error, message, fields = {}) => {
    row({ type: "assistant", isApiErrorMessage: true, ...fields });
    return onFailure(ctx, input({ hook_event_name: "StopFailure", error, last_assistant_message: message }));
  };
  return {
    id,
    ctx,
    received,
    fail,
    wakeStep: () => readWakeStep(ctx, id),
    prompt(prompt = "Go on") {
      ctx.advance(10);
      promptId = crypto.randomUUID();
      const reply = onPrompt(ctx, input({ hook_event_name: "UserPromptSubmit", prompt }));
      return reply.finally(() => {
        ctx.advance(10);
        row({ type: "user", promptId });
      });
    },
    cap(resetsAt) {
      const apiErrorParams = { rate_limit_info: { rateLimitType: "five_hour", resetsAt: resetsAt / 1000 } };
      return fail("rate_limit", "You've hit your 5-hour limit", { apiError: "usage_limit_reached", apiErrorParams });
    },
    /** A refusal of one model, in the session's own turn or with `fields` in a subagent's. */
    capModel(name, fields = {}) {
      row({ type: "assistant", isApiErrorMessage: true });
      const refusal = { error: "rate_limit", last_assistant_message: `You've reached your ${name} limit.` };
      return onFailure(ctx, input({ hook_event_name: "StopFailure", model: name, ...refusal, ...fields }));
    },
    stop: () => onStop(ctx, input({ hook_event_name: "Stop" })),
    /** Does what the detached process would, `lateBy` after the step fell due. */
    async followUp(lateBy = 0) {
      const dueAt = readWakeStep(ctx, id)?.dueAt ?? Number.NaN;
      ctx.setNow(dueAt + lateBy);
      await followUp(ctx, id, dueAt);
    },
  };
}
