// Finds lines in files too large to hold in memory, decoding only those that contain a marker.
import { fstatSync, readSync } from "node:fs";
import { openFile, unlessMissing } from "./files.ts";

const NEWLINE = 10;
// Larger chunks scan no faster, and a hook that wants only the first line would pay for filling them.
const CHUNK_BYTES = 64 * 1024;
const LONGEST_LINE_BYTES = 32 * 1024 * 1024;
const FIRST_TAIL_BYTES = 32 * 1024;

/** The lines that contain any of the markers, first to last. A missing file has none; a line over 32 MiB is skipped. */
export function* linesWith(path: string, markers: string[]): Generator<string> {
  using file = unlessMissing(() => openFile(path, "r"));
  if (!file) return;
  let buffer = Buffer.allocUnsafe(CHUNK_BYTES);
  let held = 0;
  for (let count = 1; count > 0; ) {
    if (held === LONGEST_LINE_BYTES) held = 0;
    if (held === buffer.length) buffer = Buffer.concat([buffer], held * 2);
    count = readSync(file.descriptor, buffer, held, buffer.length - held, null);
    const filled = buffer.subarray(0, held + count);
    const end = count === 0 ? filled.length : filled.lastIndexOf(NEWLINE) + 1;
    for (const line of markedLines(filled.subarray(0, end), markers)) yield line.toString();
    held = filled.copy(buffer, 0, end);
  }
}

/** The same from the last line backwards, looking no further than `maxBytes` from the end. */
export function* lastLinesWith(path: string, markers: string[], maxBytes: number): Generator<string> {
  using file = unlessMissing(() => openFile(path, "r"));
  if (!file) return;
  const { size } = fstatSync(file.descriptor);
  let end = size;
  for (let reach = FIRST_TAIL_BYTES; end > 0 && reach <= maxBytes; reach *= 4) {
    const start = Math.max(0, size - reach);
    const buffer = Buffer.allocUnsafe(end - start);
    const filled = buffer.subarray(0, readSync(file.descriptor, buffer, 0, buffer.length, start));
    // The first line may have begun earlier, so it is left for the next round.
    const skipped = start === 0 ? 0 : filled.indexOf(NEWLINE) + 1 || filled.length;
    const whole = filled.subarray(skipped);
    for (const line of markedLines(whole, markers).reverse()) yield line.toString();
    end = start + skipped;
  }
}

/** A stream's lines as they arrive. `node:readline` would also split at U+2028, which a JSON string may hold. */
export async function* streamLines(stream: ReadableStream<Uint8Array<ArrayBuffer>>): AsyncGenerator<string> {
  let rest = "";
  for await (const chunk of stream.pipeThrough(new TextDecoderStream())) {
    const lines = (rest + chunk).split("\n");
    rest = lines.pop() ?? "";
    yield* lines;
  }
  if (rest) yield rest;
}

/** The lines that hold any of the markers, in order, as views of `bytes`. */
export function markedLines(bytes: Buffer, markers: (string | Buffer)[]): Buffer[] {
  const lines: Buffer[] = [];
  const found = markers.map(() => -1);
  for (let from = 0; from < bytes.length; ) {
    let nearest = bytes.length;
    for (let index = 0; index < markers.length; index++) {
      if ((found[index] as number) < from) found[index] = indexOrEnd(bytes, markers[index] ?? "", from);
      nearest = Math.min(nearest, found[index] as number);
    }
    if (nearest === bytes.length) break;
    from = indexOrEnd(bytes, NEWLINE, nearest);
    lines.push(bytes.subarray(bytes.lastIndexOf(NEWLINE, nearest) + 1, from));
  }
  return lines;
}

function indexOrEnd(bytes: Buffer, sought: string | Buffer | number, from: number): number {
  const index = bytes.indexOf(sought, from);
  return index < 0 ? bytes.length : index;
}
