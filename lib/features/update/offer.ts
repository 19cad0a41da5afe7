// Finds the version that a source offers, then fetches, verifies and installs it.

import { cpSync, createWriteStream, existsSync, mkdirSync, rmSync } from "node:fs";
import { join, relative } from "node:path";
import { pipeline } from "node:stream/promises";
import { ofetch } from "ofetch";
import * as v from "valibot";
import type { Context } from "../../core/context.ts";
import { errorCode, KitError } from "../../core/errors.ts";
import { readText, scratchFolder } from "../../core/files.ts";
import { parseJson } from "../../core/json.ts";
import { onSignals, run, runAttached, STOP_SIGNALS } from "../../core/subprocess.ts";
import { oneLine } from "../../core/text.ts";
import { HOUR, MINUTE } from "../../core/time.ts";
import { complaintOf } from "../../os/git.ts";
import { CHECKSUMS, newestListed, type ReleaseFile, sha256Of, thisPlatform, VERSION } from "./checksums.ts";
import {
  clone,
  isCheckout,
  isWebAddress,
  parseSource,
  type ReleaseSource,
  recordedSource,
  requireEncrypted,
  sourceError,
} from "./source.ts";
import { isCheckOff, noteLatest } from "./status.ts";

export type Offer = {
  version: string;
  /** Returns a folder under the scratch folder with that version's install.sh. */
  fetch(): Promise<string>;
};

const UNCHANGED = "Nothing was changed.";
const NOT_SOURCE = ["node_modules", "dist", ".git", ".tools"];
const PackageSchema = v.object({
  name: v.literal("overkit"),
  version: v.pipe(v.string(), v.regex(new RegExp(`^${VERSION.source}$`))),
});

/** Writes only in `scratch`. */
export async function findOffer(ctx: Context, text: string, scratch: string, isUnattended = false): Promise<Offer> {
  const source = parseSource(text);
  const tree = join(scratch, "tree");
  if (source.kind === "git") {
    await clone(ctx, source, tree, isUnattended);
    return { version: versionIn(tree, text), fetch: async () => tree };
  }
  if (source.kind === "checkout") {
    // An editor's lock is a link that leads nowhere.
    const filter = (path: string): boolean => !NOT_SOURCE.includes(relative(source.folder, path)) && existsSync(path);
    const fetch = async (): Promise<string> => {
      cpSync(source.folder, tree, { recursive: true, dereference: true, filter });
      return tree;
    };
    return { version: versionIn(source.folder, text), fetch };
  }
  const listed = await newestAt(source, scratch);
  return { version: listed.version, fetch: () => unpack(ctx, source, listed, tree) };
}

function versionIn(folder: string, source: string): string {
  const found = parseJson(PackageSchema, readText(join(folder, "package.json")));
  if (!found) throw sourceError(source, "does not hold overkit");
  return found.version;
}

async function newestAt({ kind, place }: ReleaseSource, scratch: string): Promise<ReleaseFile> {
  const copy = join(scratch, CHECKSUMS);
  await download(`${place}/${CHECKSUMS}`, copy, 1, MINUTE);
  const flavour = kind === "npm" ? kind : thisPlatform();
  const listed = newestListed(readText(copy) ?? "", flavour);
  if (!listed) throw sourceError(place, `lists no overkit for ${flavour} in its ${CHECKSUMS}`);
  return listed;
}

async function unpack(
  ctx: Context,
  { kind, place }: ReleaseSource,
  listed: ReleaseFile,
  tree: string,
): Promise<string> {
  const file = `${tree}.tar.gz`;
  await download(`${place}/${listed.name}`, file, 512, HOUR);
  if ((await sha256Of(file)) !== listed.sha256) {
    throw new KitError("ValidationError", `${listed.name} does not match its checksum.`, UNCHANGED);
  }
  mkdirSync(tree);
  const tar = ["tar", "-xzf", file, "-C", tree, "--strip-components=1", "--no-same-owner"];
  const result = await run(ctx, tar, { timeoutMs: 10 * MINUTE });
  if (result.code !== 0) throw sourceError(`${place}/${listed.name}`, `could not be unpacked (${complaintOf(result)})`);
  rmSync(file);
  return kind === "npm" ? join(tree, "source") : tree;
}

/** Copies a file or URL to `into`, so that what is verified cannot change before it is used. */
async function download(from: string, into: string, maxMiB: number, timeoutMs: number): Promise<void> {
  async function* limited(chunks: AsyncIterable<Uint8Array>): AsyncIterable<Uint8Array> {
    let size = 0;
    for await (const chunk of chunks) {
      size += chunk.length;
      if (size > maxMiB * 1024 * 1024) throw sourceError(from, `is over the limit of ${maxMiB} MiB`);
      yield chunk;
    }
  }
  try {
    const chunks = isWebAddress(from) ? await request(from, AbortSignal.timeout(timeoutMs)) : Bun.file(from).stream();
    await pipeline(limited(chunks), createWriteStream(into));
  } catch (error) {
    if (error instanceof KitError || errorCode(error) === "ENOSPC") throw error;
    throw sourceError(from, `could not be read (${errorCode(error) === "ENOENT" ? "no such file" : "no answer"})`);
  }
}

async function request(url: string, signal: AbortSignal): Promise<AsyncIterable<Uint8Array>> {
  const response = await ofetch.raw(url, { responseType: "stream", retry: 0, ignoreResponseError: true, signal });
  requireEncrypted(response.url);
  if (!response.ok || !response.body) throw sourceError(url, `answered with status ${response.status}`);
  return response.body;
}

/** The daily background check, whose result the statusline shows. */
export async function checkForUpdate(ctx: Context): Promise<void> {
  const source = recordedSource(ctx);
  if (!source || isCheckOff(ctx)) return;
  using scratch = scratchFolder(ctx);
  try {
    noteLatest(ctx, (await findOffer(ctx, source, scratch.path, true)).version);
  } catch (error) {
    // A machine that is offline, or whose checkout has been deleted, is not at fault. `update --check` tells why.
    if (!(error instanceof KitError)) throw error;
  }
}

/** Builds and verifies the offered version in the scratch folder, then runs its own install, which asks nothing. */
export async function applyOffer(ctx: Context, offer: Offer, source: string): Promise<void> {
  const program = await unlessInterrupted(() => prepare(ctx, offer, source));
  if ((await runAttached(ctx, [program, "install", "--yes", `--source=${source}`])) === 0) return;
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
