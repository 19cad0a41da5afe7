import {
  formatHookReply,
  type HookEvent,
  type HookReply,
  parseHookInput,
  RUNNER_VARIABLE,
} from "../../clients/claude/hook-protocol.ts";
import type { Context } from "../../core/context.ts";
import { quietly } from "../../core/failures.ts";
import { HOOKS } from "../install/hooks.ts";
import { HANDLERS, HOLD_IF_OUTSIDE_POOL } from "./table.ts";

const MAX_INPUT_BYTES = 64 * 1024 * 1024;

// The runner handles limits and stops in its own sessions, and nobody types in them. Mappings still apply.
const SKIPPED_UNDER_RUNNER: HookEvent[] = ["UserPromptSubmit", "UserPromptExpansion", "Stop", "StopFailure"];

/** Runs one hook. It never breaks the session: a handler that fails is logged, the rest still run, and the exit is 0. */
export async function runHook(ctx: Context, name: string | undefined): Promise<number> {
  await quietly(ctx, `hook ${name}`, async () => {
    // This one is called by a function hook, and has a protocol of its own.
    if (name === "failed-request")
      return await (await import("../../features/swap/resend.ts")).onFailedRequest(
        ctx,
        await ctx.stdin(MAX_INPUT_BYTES, { isJson: true }),
      );
    const hook = HOOKS.find((entry) => entry.name === name);
    if (!hook) throw new Error("There is no such hook. Run /reload-plugins in the session.");
    const isSkipped = ctx.env[RUNNER_VARIABLE] && SKIPPED_UNDER_RUNNER.includes(hook.event);
    const handlers = HANDLERS[hook.name].filter((load) => !isSkipped || load === HOLD_IF_OUTSIDE_POOL);
    if (handlers.length === 0) return;
    const text = await ctx.stdin(MAX_INPUT_BYTES, { isJson: true });
    // A client that is killed as it starts a hook sends nothing, which is no fault for doctor to report.
    if (text === "") return;
    const input = parseHookInput(text);
    if (!input) throw new Error("The input was not a hook's JSON of at most 64 MiB.");
    let reply: HookReply | undefined;
    for (const load of handlers) {
      const next = await quietly(ctx, `hook ${name}`, async () => (await load())(ctx, input, hook.name));
      if (next) reply = merge(reply, next);
      if (next?.answer !== undefined || next?.deny !== undefined) break;
    }
    if (reply) await ctx.print(formatHookReply(hook.event, reply));
  });
  return 0;
}

function merge(earlier: HookReply | undefined, later: HookReply): HookReply {
  const both = (field: "context" | "message"): string | undefined =>
    [earlier?.[field], later[field]].filter(Boolean).join("\n") || undefined;
  return { ...earlier, ...later, context: both("context"), message: both("message") };
}
