import type { Context } from "../../core/context.ts";
import type { HookEvent, HookInput, HookReply } from "./hook-protocol.ts";

/** One job's part in a hook. It waits on no network and no git, and returns nothing when it has nothing to say. */
type HookHandler = (ctx: Context, input: HookInput, hookName: string) => Promise<HookReply | undefined>;

/** One entry of the plugin's hooks.json, run as `<executable> hook <name>`. */
export type Hook = {
  name: string;
  executable: "swap-guard" | "ctx-watch";
  event: HookEvent;
  matcher?: string;
  /** A permission rule. The client starts no process for a tool call that it can tell does not match. */
  onlyIf?: string;
  /** What runs it, if not the main plugin's hooks.json. */
  runBy?: "function hook" | "loop guard";
  timeoutSeconds: number;
  /** Run in this order in one process, each from a module that exports it as its default. */
  handlers: (() => Promise<{ default: HookHandler }>)[];
};
