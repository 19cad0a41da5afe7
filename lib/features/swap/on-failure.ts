import type { HookInput } from "../../clients/claude/hook-protocol.ts";
import { DECLINED_ADVICE, isDeclined } from "../../clients/claude/limits.ts";
import type { Context } from "../../core/context.ts";
import { describeError } from "../../core/errors.ts";
import { redactSecrets } from "../../core/failures.ts";
import { readSetting } from "../../core/settings.ts";
import { onSignals } from "../../core/subprocess.ts";
import { notify } from "../../os/notify.ts";
import { RETRY_SERVER_ERRORS } from "./settings.ts";

/** StopFailure: a turn has died of an API error. */
export default async function onFailure(ctx: Context, input: HookInput): Promise<undefined> {
  // A headless run sends this as it exits, then allows a second and a half.
  using _finishing = onSignals(["SIGTERM"], () => undefined);
  if (isDeclined(input.last_assistant_message ?? ""))
    await notify(ctx, { title: "Claude has stopped", body: DECLINED_ADVICE });
  else if (input.error === "rate_limit") await reportingFailure(ctx, input, (await import("./on-cap.ts")).onRateLimit);
  else if (input.error === "authentication_failed")
    await reportingFailure(ctx, input, (await import("./on-rejection.ts")).onRejection);
  else if ((input.error === "server_error" || input.error === "overloaded") && readSetting(ctx, RETRY_SERVER_ERRORS)) {
    (await import("./retry.ts")).retryLater(ctx, input, "A temporary server error stopped the last turn.");
  }
}

// The client shows nothing that this hook prints, and the user is counting on a switch.
async function reportingFailure(
  ctx: Context,
  input: HookInput,
  handle: (ctx: Context, input: HookInput) => Promise<void>,
): Promise<void> {
  try {
    await handle(ctx, input);
  } catch (error) {
    const body = `overkit could not keep the session going. ${redactSecrets(describeError(error))} Run: overkit doctor`;
    await notify(ctx, { title: "Claude has stopped", body });
    throw error;
  }
}
