// The slash commands that the kit answers itself, with no model call. Each also needs a skill of the same name.
import type { TypedHandler } from "../../core/typed-command.ts";

export const TYPED_COMMANDS: Record<string, () => Promise<{ default: TypedHandler }>> = {
  handoff: () => import("./handoff.ts"),
  queue: async () => ({ default: (await import("./queue.ts")).queue }),
  followup: async () => ({ default: (await import("./queue.ts")).followup }),
  swap: () => import("./swap.ts"),
};

/** The kit's own name for a command typed as `swap` or `overkit:swap`, or nothing for anyone else's. */
export function typedCommandName(typed: string): string | undefined {
  const name = typed.replace(/^overkit:/, "");
  return Object.hasOwn(TYPED_COMMANDS, name) ? name : undefined;
}
