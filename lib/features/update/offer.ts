// What a source has to offer, and how to get it.
import { cpSync, existsSync, mkdirSync, rmSync } from "node:fs";
import { join, relative } from "node:path";
import * as v from "valibot";
import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { readText } from "../../core/files.ts";
import { parseJson } from "../../core/json.ts";
import { run } from "../../core/subprocess.ts";
import { MINUTE } from "../../core/time.ts";
import { complaintOf } from "../../os/git.ts";
import { CHECKSUMS, type Listed, newestListed, sha256Of, thisTarget, VERSION } from "./checksums.ts";
import { download } from "./download.ts";
import { clone } from "./git.ts";
import { parseSource, type ReleaseSource, refusal } from "./source.ts";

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
  if (!found) throw refusal(source, "does not hold overkit");
  return found.version;
}

async function newestAt({ kind, place }: ReleaseSource, scratch: string): Promise<Listed> {
  const copy = join(scratch, CHECKSUMS);
  await download(`${place}/${CHECKSUMS}`, copy, { maxMiB: 1, minutes: 1 });
  const flavour = kind === "npm" ? kind : thisTarget();
  const listed = newestListed(readText(copy) ?? "", flavour);
  if (!listed) throw refusal(place, `lists no overkit for ${flavour} in its ${CHECKSUMS}`);
  return listed;
}

async function unpack(ctx: Context, { kind, place }: ReleaseSource, listed: Listed, tree: string): Promise<string> {
  const file = `${tree}.tar.gz`;
  await download(`${place}/${listed.name}`, file, { maxMiB: 512, minutes: 60 });
  if ((await sha256Of(file)) !== listed.sha256) {
    throw new KitError("ValidationError", `${listed.name} does not match its checksum.`, "Nothing was changed.");
  }
  mkdirSync(tree);
  const tar = ["tar", "-xzf", file, "-C", tree, "--strip-components=1", "--no-same-owner"];
  const result = await run(ctx, tar, { timeoutMs: 10 * MINUTE });
  if (result.code !== 0) throw refusal(`${place}/${listed.name}`, `could not be unpacked (${complaintOf(result)})`);
  rmSync(file);
  return kind === "npm" ? join(tree, "source") : tree;
}
