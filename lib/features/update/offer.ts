// What a source has to offer, and how to get it.

import { cpSync, createWriteStream, existsSync, mkdirSync, rmSync } from "node:fs";
import { join, relative } from "node:path";
import { pipeline } from "node:stream/promises";
import { ofetch } from "ofetch";
import * as v from "valibot";
import type { Context } from "../../core/context.ts";
import { errorCode, KitError } from "../../core/errors.ts";
import { readText, scratchFolder } from "../../core/files.ts";
import { parseJson } from "../../core/json.ts";
import { run } from "../../core/subprocess.ts";
import { MINUTE } from "../../core/time.ts";
import { complaintOf } from "../../os/git.ts";
import { CHECKSUMS, newestListed, type ReleaseFile, sha256Of, thisPlatform, VERSION } from "./checksums.ts";
import {
  clone,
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
  await download(`${place}/${CHECKSUMS}`, copy, { maxMiB: 1, minutes: 1 });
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
  await download(`${place}/${listed.name}`, file, { maxMiB: 512, minutes: 60 });
  if ((await sha256Of(file)) !== listed.sha256) {
    throw new KitError("ValidationError", `${listed.name} does not match its checksum.`, "Nothing was changed.");
  }
  mkdirSync(tree);
  const tar = ["tar", "-xzf", file, "-C", tree, "--strip-components=1", "--no-same-owner"];
  const result = await run(ctx, tar, { timeoutMs: 10 * MINUTE });
  if (result.code !== 0) throw sourceError(`${place}/${listed.name}`, `could not be unpacked (${complaintOf(result)})`);
  rmSync(file);
  return kind === "npm" ? join(tree, "source") : tree;
}

/** Copies a file or URL to `into`, so that what is verified cannot change before it is used. */
async function download(
  from: string,
  into: string,
  { maxMiB, minutes }: { maxMiB: number; minutes: number },
): Promise<void> {
  async function* limited(chunks: AsyncIterable<Uint8Array>): AsyncIterable<Uint8Array> {
    let size = 0;
    for await (const chunk of chunks) {
      size += chunk.length;
      if (size > maxMiB * 1024 * 1024) throw sourceError(from, `is over the limit of ${maxMiB} MiB`);
      yield chunk;
    }
  }
  try {
    const chunks = isWebAddress(from) ? await request(from, minutes) : Bun.file(from).stream();
    await pipeline(limited(chunks), createWriteStream(into));
  } catch (error) {
    if (error instanceof KitError || errorCode(error) === "ENOSPC") throw error;
    throw sourceError(from, `could not be read (${errorCode(error) === "ENOENT" ? "no such file" : "no answer"})`);
  }
}

async function request(url: string, minutes: number): Promise<AsyncIterable<Uint8Array>> {
  const signal = AbortSignal.timeout(minutes * MINUTE);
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
