// Where the data was when it was last used. A home folder can be renamed, restored or copied, and the paths that are
// stored in it then lead to nothing, or to somebody else's files.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Context, Environment } from "./context.ts";
import { unlessItFails } from "./errors.ts";
import { leadsTo, writeAtomic } from "./files.ts";
import { type Locations, locationsPath, type Paths, type Place, PROGRAM_FOLDER, resolvePaths } from "./paths.ts";

/** Folders by their old and new paths. */
export type Moves = [from: string, to: string][];

/** The paths for this home folder, going by what install and earlier runs have recorded. */
export function findPaths(home: string, env: Environment, locations = installedLocations(home)): Paths {
  const paths = resolvePaths(home, env, locations);
  return { ...paths, place: readPlace(paths.data) };
}

export function readPlace(data: string): Place | undefined {
  const place = readRecord<Place>(placePath(data));
  return typeof place?.home === "string" && typeof place.data === "string" ? place : undefined;
}

export function currentPlace({ paths, env }: Context): Place {
  return { home: paths.home, data: paths.data, user: env.USER, claudeFolder: paths.place?.claudeFolder };
}

export function savePlace(ctx: Context, place: Place): void {
  writeAtomic(placePath(ctx.paths.data), `${JSON.stringify(place)}\n`);
  ctx.paths.place = place;
}

/** The folders that have moved. A link to the same folder is no move, nor is using the same data from a second HOME. */
export function movesSince(place: Place, paths: Paths): Moves {
  const differs = (name: "home" | "data"): boolean => place[name] !== paths[name] && !leadsTo(place[name], paths[name]);
  const moves: Moves = differs("data") ? [[place.data, paths.data]] : [];
  if (differs("home") && (moves.length > 0 || !existsSync(place.home))) moves.push([place.home, paths.home]);
  return moves;
}

/** The path, or list of paths, with the moved folders in their new places. Doing it twice changes nothing more. */
export function rebase(text: string, moves: Moves): string {
  const tidy = (path: string): string => path.replace(/\/+$/, "");
  const places = new Map(
    [...moves.map(([, to]) => [to, to] as const), ...moves].map(([from, to]) => [tidy(from), tidy(to)]),
  );
  const longestFirst = [...places.keys()].filter(Boolean).sort((one, other) => other.length - one.length);
  if (longestFirst.length === 0) return text;
  const folders = new RegExp(`(?<=^|[":])(?:${longestFirst.map(RegExp.escape).join("|")})(?=$|[/":])`, "g");
  return text.replace(folders, (from) => places.get(from) ?? from);
}

/** The same for every key and string in a JSON text. */
export function rebaseJson(text: string, moves: Moves): string {
  const quoted = (path: string): string => JSON.stringify(path).slice(1, -1);
  return rebase(
    text,
    moves.map(([from, to]) => [quoted(from), quoted(to)]),
  );
}

/** The home folder in which overkit was installed, according to the manifest that is in this one. */
export function installedHome(home: string): string | undefined {
  const executable = `/${PROGRAM_FOLDER}/bin/overkit`;
  const manifest = readRecord<{ entries: { path: string }[] }>(join(home, PROGRAM_FOLDER, "manifest.json"));
  return unlessItFails(() =>
    manifest?.entries.find(({ path }) => path.endsWith(executable))?.path.slice(0, -executable.length),
  );
}

// Without a readable record the usual places apply, and the next install writes it afresh.
function installedLocations(home: string): Locations {
  const recorded = readRecord<Locations & { home?: string }>(locationsPath(home));
  // 0.1.0 did not record the home folder here.
  const former = recorded && (recorded.home ?? installedHome(home));
  if (!former || former === home || leadsTo(former, home)) return recorded ?? {};
  return JSON.parse(rebaseJson(JSON.stringify(recorded), [[former, home]]));
}

function readRecord<T>(path: string): T | undefined {
  return unlessItFails(() => JSON.parse(readFileSync(path, "utf8")) ?? undefined);
}

function placePath(data: string): string {
  return join(data, "place.json");
}
