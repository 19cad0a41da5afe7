import { type CommandGroup, defineCommand, JSON_FLAG, parseInteger, verbsOf } from "../../../core/command.ts";
import { printJson } from "../../../core/json.ts";
import { expandPath } from "../../../core/paths.ts";
import { paintFor } from "../../../core/text.ts";
import { isoSeconds } from "../../../core/time.ts";
import {
  DEFAULT_MESSAGES,
  LOGS,
  listSessions,
  MAX_MESSAGES,
  renderMessages,
  renderSessions,
  stopSession,
} from "../../../features/fleet/sessions.ts";
import { startSession } from "../../../features/fleet/start.ts";
import { inTerminalOn } from "../../../features/fleet/terminal.ts";
import { ask } from "../../../services/remote/ask.ts";
import { HOST_ARGUMENT, resolveMachine } from "../../../services/remote/machines.ts";

const SESSION_ARGUMENTS = {
  ...HOST_ARGUMENT,
  session: { type: "positional", required: false, description: "Its id or part of its name, if there are several" },
} as const;

const start = defineCommand({
  summary: "Start Claude Code there in the background, with Remote Control. The words after the host are its goal",
  examples: ["fleet remote start mini 'Fix the flaky test'", "fleet remote start mini --dir ~/app -- '-O2 crashes'"],
  variadic: true,
  passthrough: true,
  args: {
    ...HOST_ARGUMENT,
    dir: { type: "string", description: "The folder, with that machine's home in place of yours. Default: this one" },
  },
  async run(ctx, { args, words, rest }) {
    const request = {
      goal: [...words, ...rest].join(" "),
      folder: expandPath(args.dir ?? ".", ctx.paths.home, ctx.cwd),
    };
    await ctx.print(await startSession(ctx, resolveMachine(ctx, args.host), request));
  },
});

const list = defineCommand({
  summary: "List the background sessions of one machine, or of all",
  examples: ["fleet remote list", "fleet remote list mini --json"],
  args: { host: { ...HOST_ARGUMENT.host, required: false }, ...JSON_FLAG },
  async run(ctx, { args }) {
    const found = await listSessions(ctx, args.host);
    const sessions = found.sessions.map((session) => ({ ...session, startedAt: isoSeconds(session.startedAt) }));
    if (args.json) await printJson(ctx, { sessions, errors: found.errors });
    else await ctx.print(renderSessions(found, ctx.now(), ctx.columns()));
    return args.host !== undefined && found.errors.length > 0 ? 1 : 0;
  },
});

const logs = defineCommand({
  summary: "Show the end of a session's conversation, also after it has stopped",
  examples: ["fleet remote logs mini", "fleet remote logs mini 605b --last 50"],
  args: {
    ...SESSION_ARGUMENTS,
    last: { type: "string", default: String(DEFAULT_MESSAGES), description: "How many messages" },
    ...JSON_FLAG,
  },
  async run(ctx, { args }) {
    const count = parseInteger("--last", args.last, { min: 1, max: MAX_MESSAGES });
    const messages = await ask(ctx, resolveMachine(ctx, args.host), LOGS, { session: args.session, count });
    if (args.json) return await printJson(ctx, { messages });
    await ctx.print(renderMessages(messages, paintFor(ctx)));
  },
});

const stop = defineCommand({
  summary: "Stop a session. Its conversation is kept",
  examples: ["fleet remote stop mini 605b"],
  args: SESSION_ARGUMENTS,
  async run(ctx, { args }) {
    await ctx.print(await stopSession(ctx, resolveMachine(ctx, args.host), args.session));
  },
});

const attach = defineCommand({
  summary: "Open a session in this terminal. Ctrl+Z leaves it running",
  examples: ["fleet remote attach mini"],
  args: SESSION_ARGUMENTS,
  run: (ctx, { args }) => inTerminalOn(ctx, resolveMachine(ctx, args.host), { kind: "attach", subject: args.session }),
});

export default {
  summary: "Run Claude Code sessions on your other machines",
  examples: ["fleet remote start mini 'Fix the flaky test'", "fleet remote list"],
  verbs: verbsOf({ start, list, logs, stop, attach }),
} satisfies CommandGroup;
