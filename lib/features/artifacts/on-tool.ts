import { parsePublish, parseRead } from "../../clients/claude/artifact-tool.ts";
import type { HookInput } from "../../clients/claude/hook-protocol.ts";
import type { Context } from "../../core/context.ts";

/** After each call of the Artifact tool, a subagent's or a workflow's too. */
export default async function onTool(ctx: Context, input: HookInput): Promise<undefined> {
  const publish = parsePublish(input.tool_input, input.tool_response, input.cwd ?? ctx.cwd);
  if (publish) await (await import("./record.ts")).recordFresh(ctx, input, publish);
  const link = parseRead(input.tool_input);
  if (link) (await import("./record.ts")).recordRead(ctx, input.session_id, link);
}
