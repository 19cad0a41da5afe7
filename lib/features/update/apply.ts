import { join } from "node:path";
import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { onSignals, run, runAttached, STOP_SIGNALS } from "../../core/subprocess.ts";
import { oneLine } from "../../core/text.ts";
import { MINUTE } from "../../core/time.ts";
import { complaintOf } from "../../os/git.ts";
import type { Offer } from "./offer.ts";
import { isCheckout } from "./source.ts";

const UNCHANGED = "Nothing was changed.";

/** Builds and verifies the offered version in the scratch folder, then runs its own install. */
export async function applyOffer(ctx: Context, offer: Offer, source: string): Promise<void> {
  const program = await unlessInterrupted(() => prepare(ctx, offer, source));
  if ((await runAttached(ctx, [program, "install", `--source=${source}`])) === 0) return;
  const fix = "Fix the cause above, then run: overkit update --force";
  throw new KitError("ProcessError", `The set-up of overkit ${offer.version} stopped part way.`, fix);
}

/** Turns a signal into an error, so that the hundreds of megabytes in the scratch folder are still deleted. */
export async function unlessInterrupted<T>(work: () => Promise<T>): Promise<T> {
  const { promise: interruption, reject } = Promise.withResolvers<never>();
  using _signals = onSignals(STOP_SIGNALS, () =>
    reject(new KitError("ProcessError", "The update was interrupted.", UNCHANGED)),
  );
  return await Promise.race([work(), interruption]);
}

async function prepare(ctx: Context, offer: Offer, source: string): Promise<string> {
  await ctx.notice(`Fetching overkit ${offer.version} from ${oneLine(source)}`);
  const folder = await offer.fetch();
  await ctx.notice(isCheckout(folder) ? "Building and verifying it" : "Verifying it");
  const dryRun = ["sh", join(folder, "install.sh"), "--dry-run", `--source=${source}`];
  const trial = await run(ctx, dryRun, { timeoutMs: 30 * MINUTE });
  if (trial.code !== 0) {
    const message = `overkit ${offer.version} cannot be installed (${complaintOf(trial)}).`;
    throw new KitError("ProcessError", message, UNCHANGED);
  }
  const program = join(folder, isCheckout(folder) ? "dist/overkit" : "overkit");
  const said = (await run(ctx, [program, "--version"], { timeoutMs: MINUTE })).stdout.trim();
  if (said !== `overkit ${offer.version}`) {
    const message = `The download of overkit ${offer.version} reports its version as "${oneLine(said)}".`;
    throw new KitError("ValidationError", message, UNCHANGED);
  }
  return program;
}
