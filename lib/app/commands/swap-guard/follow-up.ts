import { defineCommand } from "../../../core/command.ts";
import type { Context } from "../../../core/context.ts";
import { quietly } from "../../../core/failures.ts";
import { DAY, MINUTE, SECOND } from "../../../core/time.ts";
import { resumeAfterReset } from "../../../features/swap/wait-for-room.ts";
import {
  askUserToContinue,
  callingSession,
  endStall,
  readStall,
  type Stall,
  wake,
} from "../../../features/swap/wake.ts";

// Timers stand still while the machine sleeps, so the clock is read again this often.
const LONGEST_NAP = 5 * SECOND;
const LONGEST_LIFE = DAY + MINUTE;

export default defineCommand({
  summary: "Wait, then take the next step for a session that an error has stopped",
  examples: [],
  hidden: true,
  args: {
    session: { type: "string", required: true, description: "The session's id" },
    due: { type: "string", required: true, description: "When the step is due, in epoch milliseconds" },
  },
  async run(ctx, { args }) {
    await quietly(ctx, "follow-up", () => followUp(ctx, args.session, Number(args.due)));
  },
});

export async function followUp(ctx: Context, sessionId: string, dueAt: number): Promise<void> {
  while (performance.now() < LONGEST_LIFE) {
    const stall = readStall(ctx, sessionId);
    if (stall?.dueAt !== dueAt) return;
    // The session has ended, or `/clear` has given it another id.
    if (callingSession(ctx)?.sessionId !== sessionId) return endStall(ctx, sessionId);
    if (ctx.now() >= dueAt) return await takeStep(ctx, sessionId, stall);
    await Bun.sleep(Math.min(LONGEST_NAP, dueAt - ctx.now()));
  }
}

async function takeStep(ctx: Context, sessionId: string, stall: Stall): Promise<void> {
  endStall(ctx, sessionId);
  if (stall.next === "reset") return await resumeAfterReset(ctx, sessionId, stall);
  if (callingSession(ctx)?.status === "busy" && stall.next === "confirm") return;
  await (stall.next === "wake" ? wake : askUserToContinue)(ctx, sessionId, stall.news);
}
