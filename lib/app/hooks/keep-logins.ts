import { reconcileQuietly } from "../../accounts/logins/reconcile.ts";
import type { Context } from "../../core/context.ts";

/** Keeps the spare and the loan in step with the client's renewals, with or without the kit's statusline. */
export default async function keepLogins(ctx: Context): Promise<undefined> {
  await reconcileQuietly(ctx);
}
