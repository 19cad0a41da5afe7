import { existsSync } from "node:fs";
import * as v from "valibot";
import type { Context } from "../core/context.ts";
import { lenient, parseJson } from "../core/json.ts";
import { findProgram, run } from "../core/subprocess.ts";
import { SECOND } from "../core/time.ts";

// The app for macOS puts nothing on PATH.
const MAC_APP = "/Applications/Tailscale.app/Contents/MacOS/Tailscale";

const Peer = v.object({ DNSName: v.pipe(v.string(), v.regex(/^\w[\w.-]*$/)), OS: v.picklist(["macOS", "linux"]) });
const Status = v.object({ Peer: v.record(v.string(), lenient(Peer)) });

/** The short names of the other Macs and Linux machines on the user's tailnet. None where Tailscale is absent or down. */
export async function tailnetMachines(ctx: Context): Promise<string[]> {
  const program = findProgram(ctx, "tailscale") ?? (existsSync(MAC_APP) ? MAC_APP : undefined);
  if (!program) return [];
  // Without this variable, the Mac app can open its window instead of answering.
  const env = { ...ctx.env, TAILSCALE_BE_CLI: "1" };
  const { stdout } = await run(ctx, [program, "status", "--json"], { env, timeoutMs: 3 * SECOND });
  const peers = Object.values(parseJson(Status, stdout)?.Peer ?? {});
  return peers.flatMap((peer) => peer?.DNSName.split(".", 1) ?? []).sort();
}
