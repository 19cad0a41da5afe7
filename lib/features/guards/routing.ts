// The routing guard blocks a subagent that would inherit a top-tier model, whose limit is the smallest.

import * as v from "valibot";
import { sessionModel } from "../../accounts/usage/context-fill.ts";
import { AgentInput, defaultModelOf, namesModel, WorkflowInput, workflowScript } from "../../clients/claude/agents.ts";
import type { HookInput, HookReply } from "../../clients/claude/hook-protocol.ts";
import type { Context } from "../../core/context.ts";
import { readSetting } from "../../core/settings.ts";
import { isRoutingOffInEnvironment, ROUTING_GUARD, TOP_TIER } from "./settings.ts";

const CHOICES = '"haiku" for lookups, "sonnet" for bulk work or "opus" for verification';
const MOST_LINES_NAMED = 20;

export default async function guardRouting(ctx: Context, input: HookInput): Promise<HookReply | undefined> {
  if (isRoutingOffInEnvironment(ctx) || !readSetting(ctx, ROUTING_GUARD)) return undefined;
  // Older clients do not tell a tool's hook the model.
  const model = input.model ?? (input.agent_id ? "" : sessionModel(ctx, input.session_id, input.transcript_path)) ?? "";
  const tier = topTierOf(model, readSetting(ctx, TOP_TIER));
  if (!tier) return undefined;
  const cwd = input.cwd ?? ctx.cwd;
  const problem =
    input.tool_name === "Workflow"
      ? await checkWorkflow(ctx, cwd, input.tool_input)
      : checkAgent(ctx, cwd, input.tool_input, tier);
  if (!problem) return undefined;
  const onPurpose = `To spend ${model} on purpose, say model: "${tier}".`;
  return { deny: `Routing guard: ${problem} ${onPurpose} The user can turn this check off with /swap guard off.` };
}

/** The word of the setting that the model's id contains. */
function topTierOf(model: string, setting: string): string | undefined {
  const words = setting.toLowerCase().split(/[\s,]+/);
  return words.find((word) => word && model.toLowerCase().includes(word));
}

function checkAgent(ctx: Context, cwd: string, toolInput: unknown, tier: string): string | undefined {
  const { subagent_type: type, model = "" } = v.parse(AgentInput, toolInput);
  if (type === "fork") {
    // Either may be the longer name: "fable" and "claude-fable-5".
    const namesOwnTier = namesModel(model) && (topTierOf(model, tier) || topTierOf(tier, model));
    if (namesOwnTier) return undefined;
    return `a fork always runs on this session's model. Use another subagent_type, with model: ${CHOICES}.`;
  }
  if (namesModel(model) || namesModel(defaultModelOf(ctx, cwd, type))) return undefined;
  return `this subagent names no model. Call it again with model: ${CHOICES}.`;
}

// The agent() calls of a running workflow fire no hook, so its script is checked before it starts.
async function checkWorkflow(ctx: Context, cwd: string, toolInput: unknown): Promise<string | undefined> {
  const script = workflowScript(ctx, cwd, v.parse(WorkflowInput, toolInput));
  if (!script || namesModel(ctx.env.CLAUDE_CODE_WORKFLOW_SUBAGENT_MODEL)) return undefined;
  const { callsWithoutModel } = await import("./workflow-script.ts");
  const byType = Map.groupBy(callsWithoutModel(script), (call) => call.agentType);
  const calls = [...byType].flatMap(([type, ofType]) => (namesModel(defaultModelOf(ctx, cwd, type)) ? [] : ofType));
  const lines = [...new Set(calls.map((call) => call.line))].sort((one, other) => one - other);
  if (lines.length === 0) return undefined;
  const named = `${lines.slice(0, MOST_LINES_NAMED).join(", ")}${lines.length > MOST_LINES_NAMED ? " and more" : ""}`;
  const where = `${lines.length === 1 ? "line" : "lines"} ${named}`;
  return `agent() names no model on ${where} of the script. Add model to the options of each call: ${CHOICES}.`;
}
