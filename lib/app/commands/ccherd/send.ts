import { runAccountName } from "../../../accounts/logins/account.ts";
import { reconcile } from "../../../accounts/logins/reconcile.ts";
import { allSessions } from "../../../accounts/logins/sessions.ts";
import { postMessage } from "../../../clients/claude/inbox.ts";
import { defineCommand } from "../../../core/command.ts";
import { KitError } from "../../../core/errors.ts";
import { oneLine } from "../../../core/text.ts";
import { isSameCaller, matchAgent } from "../../../features/subagents/agent.ts";
import { messageAgent } from "../../../features/subagents/dispatch.ts";
import { callerGrant } from "../../../features/subagents/grant.ts";
import { addressOf, callerOf, callingSession, matchSession } from "../../../features/subagents/sessions.ts";
import { agentsLike, readAgent } from "../../../features/subagents/store.ts";
import { readMessage } from "./_arguments.ts";

export default defineCommand({
  summary: "Message a subagent, which resumes it if it is idle, or any live session",
  examples: ['ccherd send review "Now fix the first finding"', 'ccherd send 48211 "The migration has landed"'],
  passthrough: true,
  args: {
    target: { type: "positional", required: true, description: "A subagent, or a session's name, pid, id or address" },
    text: { type: "positional", required: false, description: "The message, or - to read it from stdin" },
  },
  async run(ctx, { args, rest }) {
    const text = await readMessage(ctx, args.text, rest);
    const sessions = allSessions(ctx, await reconcile(ctx));
    const caller = await callingSession(ctx);
    const sender = callerOf(caller);
    const agents = agentsLike(ctx, args.target);
    const own = matchAgent(
      agents.filter(({ parent }) => isSameCaller(parent, sender)),
      args.target,
      sender,
    );
    const session = own ? undefined : matchSession(sessions, args.target);
    const agent = own ?? (session ? readAgent(ctx, session.sessionId) : matchAgent(agents, args.target, sender));
    if (agent) {
      const account = messageAgent(ctx, agent.id, {
        text,
        sender,
        grant: (await callerGrant(ctx, caller)) ?? agent.grant,
      });
      const queued = `${agent.name} is at work, and reads this when it has finished.`;
      return await ctx.print(account ? `Resumed ${agent.name} on ${runAccountName(account)}.` : queued);
    }
    const target = oneLine(args.target);
    if (!session) {
      const fix = "See: ccherd agents --all, and ccherd sessions";
      throw new KitError("ValidationError", `There is no subagent or live session "${target}".`, fix);
    }
    const replyTo = caller && addressOf(caller);
    const message = { from: caller?.name ?? "ccherd", text: replyTo ? `${text}\n\n(To reply: ${replyTo})` : text };
    if (!(await postMessage(ctx, session, message))) {
      throw new KitError("ProcessError", `The session "${target}" is not taking messages.`);
    }
    await ctx.print(
      `Sent to ${oneLine(session.name ?? target)}. Its own settings decide whether it is held for approval.`,
    );
  },
});
