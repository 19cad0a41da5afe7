// Reads a TOML file that a person edits, and says on which line a mistake is.
import { statSync } from "node:fs";
import { KitError, notUtf8, unlessItFails } from "./errors.ts";
import { readSmallText, readText } from "./files.ts";
import { isJsonObject, type JsonObject } from "./json.ts";

const MAX_TOML_BYTES = 1024 * 1024;

/** A TOML file's content, which is empty when there is no file. */
export function readToml(path: string): JsonObject {
  const size = statSync(path, { throwIfNoEntry: false })?.size;
  if (size === undefined) return {};
  if (size > MAX_TOML_BYTES) throw new KitError("ConfigError", `${path} is over the limit of 1 MiB.`);
  const text = readText(path) ?? "";
  const document = parseToml(path, text);
  // A comment in another encoding does no harm, but a value would be misread.
  if (text.includes("\ufffd") && JSON.stringify(document).includes("\ufffd")) throw notUtf8("ConfigError", path);
  return document;
}

function parseToml(path: string, text: string): JsonObject {
  if (text.includes("\0")) throw notUtf8("ConfigError", path);
  try {
    return Bun.TOML.parse(text) as JsonObject;
  } catch (error) {
    const cause = (error as Error).message;
    const message = `${path} is not valid TOML (line ${lineOfError(text.split("\n"), cause)}: ${cause}).`;
    throw new KitError("ConfigError", message, "Fix the file and try again.");
  }
}

// Bun's parser gives no position, so this bisects for the shortest start of the file that fails in the same way.
function lineOfError(lines: string[], cause: string, passing = 0, failing = lines.length): number {
  if (failing - passing <= 1) return failing;
  const middle = (passing + failing) >> 1;
  try {
    Bun.TOML.parse(`${lines.slice(0, middle).join("\n")}\n`);
  } catch (error) {
    if ((error as Error).message === cause) return lineOfError(lines, cause, passing, middle);
  }
  return lineOfError(lines, cause, middle, failing);
}

/** The number of the line that sets the key, or else of the one that opens its table. */
export function lineOfKey(path: string, key: string): number {
  let section: string[] = [];
  const names = (readText(path) ?? "").split("\n").map((line) => {
    const bare = line.replace(/["'\s]/g, "").toLowerCase();
    const heading = /^\[+([^\]]+)\]/.exec(bare)?.[1];
    if (heading) section = [heading];
    return heading ?? [...section, bare.split("=")[0]].join(".");
  });
  const wanted = key.toLowerCase();
  const index = names.findIndex((name) => name === wanted || name.startsWith(`${wanted}.`));
  return 1 + (index >= 0 ? index : Math.max(0, names.indexOf(wanted.split(".")[0] ?? "")));
}

/** Each section that parses by itself, for a file that does not parse as a whole. */
export function readValidSections(path: string): JsonObject[] {
  const sections = unlessItFails(() => readSmallText(path, MAX_TOML_BYTES))?.split(/^(?=[ \t]*\[)/m) ?? [];
  return sections.map((section) => unlessItFails(() => Bun.TOML.parse(section))).filter(isJsonObject);
}
