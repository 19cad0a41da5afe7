// The slash commands that the kit answers itself, with no model call. Each also needs a skill of the same name.
import type { TypedHandler } from "../../core/typed-command.ts";

export const TYPED_COMMANDS: Record<string, () => Promise<TypedHandler>> = {
  handoff: async () => (await import("./handoff.ts")).handoff,
  queue: async () => (await import("./queue.ts")).queue,
  followup: async () => (await import("./queue.ts")).followup,
  swap: async () => (await import("./swap.ts")).swap,
};

/** The kit's own name for a command typed as `swap` or `overkit:swap`, or nothing for anyone else's. */
export function typedCommandName(typed: string): string | undefined {
  const name = typed.replace(/^overkit:/, "");
  return Object.hasOwn(TYPED_COMMANDS, name) ? name : undefined;
}
