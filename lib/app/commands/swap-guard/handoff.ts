import { type CommandGroup, defineCommand, JSON_FLAG, verbsOf } from "../../../core/command.ts";
import type { Context } from "../../../core/context.ts";
import { type Input, readPiped } from "../../../core/input.ts";
import { printJson } from "../../../core/json.ts";
import { isoSeconds } from "../../../core/time.ts";
import { sendHandoff } from "../../../features/fleet/start.ts";
import * as manage from "../../../features/handoff/manage.ts";
import { checkPackage, MAX_PACKAGE_BYTES } from "../../../features/handoff/package.ts";
import { handOff, parseRequest } from "../../../features/handoff/save.ts";
import { type Origin, readContextSize, shellOrigin } from "../../../features/handoff/session.ts";
import { packagePath } from "../../../features/handoff/store.ts";
import { restart as restartSession } from "../../slash/handoff.ts";

const PIPED: Input = {
  name: "The handoff package",
  maxBytes: MAX_PACKAGE_BYTES,
  limit: "1 MiB",
  ifTooLarge: "Name long files instead of quoting them.",
};

const save = defineCommand({
  summary: "Save the package on stdin for the next session. Words: [account] [now] [force] [plain]",
  examples: ["swap-guard handoff save < package.md", "swap-guard handoff save personal now < package.md"],
  variadic: true,
  takesAccount: true,
  async run(ctx, { words }) {
    const request = parseRequest(words);
    const written = request.plain
      ? undefined
      : checkPackage(ctx.isTerminal("stdin") ? "" : await readPiped(ctx, PIPED));
    await ctx.print(await handOff(ctx, shellOrigin(ctx), request, sendHandoff, written));
  },
});

const restart = defineCommand({
  summary: "Reopen this conversation in a new process. Words: [account] [now] [force]",
  examples: ["swap-guard handoff restart personal now"],
  variadic: true,
  takesAccount: true,
  run: async (ctx, { words }) => ctx.print(await restartSession(ctx, shellOrigin(ctx), words)),
});

export const status = defineCommand({
  summary: "Show how full the context is, and what is waiting in this folder",
  examples: ["swap-guard handoff status"],
  args: JSON_FLAG,
  async run(ctx, { args }) {
    const origin = shellOrigin(ctx);
    if (!args.json) return await ctx.print(manage.describeStatus(ctx, origin));
    const context = (origin.sessionId && readContextSize(ctx, origin.sessionId, origin.transcript)) ?? null;
    const pending = historyJson(ctx, origin).filter(({ state }) => state === "pending");
    await printJson(ctx, { sessionId: origin.sessionId ?? null, context, pending });
  },
});

const history = defineCommand({
  summary: "List this folder's packages",
  examples: ["swap-guard handoff history"],
  args: JSON_FLAG,
  async run(ctx, { args }) {
    if (!args.json) return await ctx.print(manage.describeHistory(ctx, shellOrigin(ctx)));
    await printJson(ctx, { handoffs: historyJson(ctx, shellOrigin(ctx)) });
  },
});

const cancel = defineCommand({
  summary: "Stop a package from loading. It stays in the history",
  examples: ["swap-guard handoff cancel"],
  run: (ctx) => ctx.print(manage.cancel(ctx, shellOrigin(ctx))),
});

const restore = defineCommand({
  summary: "Make an earlier package wait for the next session again",
  examples: ["swap-guard handoff restore 2"],
  args: { number: { type: "positional", required: false, description: "Its number in the history. Default: 1" } },
  run: async (ctx, { args }) => ctx.print(await manage.restore(ctx, shellOrigin(ctx), args.number)),
});

function historyJson(ctx: Context, origin: Origin): Record<string, string | number>[] {
  return manage.historyOf(ctx, origin).map((handoff, index) => {
    const { id, goal, state, client, createdAt } = handoff;
    return {
      number: index + 1,
      id,
      goal,
      state,
      client,
      createdAt: isoSeconds(createdAt),
      path: packagePath(ctx, handoff),
    };
  });
}

export default {
  summary: "Carry a conversation's work to a fresh session",
  examples: ["swap-guard handoff history", "swap-guard handoff restore 2"],
  verbs: verbsOf({ save, restart, status, cancel, history, restore }),
} satisfies CommandGroup;
