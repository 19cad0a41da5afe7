// The slash commands that overkit answers with no model call. The subcommands of /swap are listed in swap.ts.

import type { TypedCommandName, TypedHandler } from "../../core/typed-command.ts";

export const TYPED_COMMANDS: Record<TypedCommandName, () => Promise<TypedHandler>> = {
  handoff: async () => (await import("./handoff.ts")).handoff,
  queue: async () => (await import("./queue.ts")).queue,
  followup: async () => (await import("./queue.ts")).followup,
  swap: async () => (await import("./swap.ts")).swap,
};
