import { type HookHandler, isHeadless } from "../../clients/claude/hook-protocol.ts";
import { callerProfile, credentialsPath } from "../../clients/claude/profile.ts";
import { usesKeychain } from "../../os/keychain.ts";

/** An idle session renews its login with no hook or render, so the client is asked to report changes to its store. */
export const watchLogin: HookHandler = async (ctx, input) =>
  usesKeychain(ctx) || isHeadless(ctx, input) ? undefined : { watchPaths: [credentialsPath(callerProfile(ctx))] };
