// Reads the pages of a SQLite file that SQLite itself refuses. The format: https://sqlite.org/fileformat2.html
import { readFileSync } from "node:fs";
import { unlessItFails } from "./errors.ts";
import { unlessMissing } from "./files.ts";

export type PageValue = string | number | bigint | null;

/** A row of a table WITHOUT ROWID is stored like an entry of an index, and has no `rowid`. */
export type PageRow = { rowid?: bigint; values: PageValue[] };

/** A page of a B-tree. `isWhole` is false if one of its cells could not be read. */
export type TreePage = { rows: PageRow[]; children: number[]; isWhole: boolean };

// SQLite's default, which overkit never changes. The header that states it may be gone.
const PAGE_SIZE = 4096;
const FILE_HEADER = 100;
const LOG_HEADER = 32;
const FRAME_HEADER = 24;
const [INDEX_BRANCH, TABLE_BRANCH, INDEX_LEAF, TABLE_LEAF] = [2, 5, 10, 13];
const INTEGER_SIZES = [0, 1, 2, 3, 4, 6, 8, 8, 0, 0];
const UTF8 = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

export class PageFile {
  /** By number, which starts at 1. */
  private readonly pages = new Map<number, Buffer>();

  constructor(path: string) {
    const file = unlessMissing(() => readFileSync(path)) ?? Buffer.alloc(0);
    for (let at = 0; at < file.length; at += PAGE_SIZE)
      this.pages.set(at / PAGE_SIZE + 1, file.subarray(at, at + PAGE_SIZE));
    this.applyLog(unlessMissing(() => readFileSync(`${path}-wal`)) ?? Buffer.alloc(0));
  }

  userVersion(): number | undefined {
    return unlessItFails(() => this.pages.get(1)?.readUInt32BE(60));
  }

  /** The pages that are not on the free list. A free page still holds rows that were deleted or have changed since. */
  usedPages(): number[] {
    const free = new Set([...this.pages.values()].flatMap((page) => this.freedBy(page)));
    return [...this.pages.keys()].filter((number) => !free.has(number));
  }

  /** Nothing if the page is destroyed, or of another kind. */
  treePage(number: number): TreePage | undefined {
    const page = this.pages.get(number);
    const start = number === 1 ? FILE_HEADER : 0;
    const kind = page?.[start] ?? 0;
    const isBranch = kind === INDEX_BRANCH || kind === TABLE_BRANCH;
    if (!page || page.length < start + 12 || !(isBranch || kind === INDEX_LEAF || kind === TABLE_LEAF))
      return undefined;
    const found: TreePage = { rows: [], children: isBranch ? [page.readUInt32BE(start + 8)] : [], isWhole: true };
    for (let cell = 0; cell < Math.min(page.readUInt16BE(start + 3), PAGE_SIZE / 4); cell++) {
      try {
        const at = page.readUInt16BE(start + (isBranch ? 12 : 8) + 2 * cell);
        if (isBranch) found.children.push(page.readUInt32BE(at));
        if (kind !== TABLE_BRANCH) found.rows.push(this.rowAt(page, isBranch ? at + 4 : at, kind === TABLE_LEAF));
      } catch {
        found.isWhole = false;
      }
    }
    return found;
  }

  // The log's frames count while they carry its salt, and only up to the last one that ends a transaction.
  private applyLog(log: Buffer): void {
    const pending: Buffer[] = [];
    const size = FRAME_HEADER + PAGE_SIZE;
    for (let at = LOG_HEADER; at + size <= log.length; at += size) {
      const frame = log.subarray(at, at + size);
      if (!frame.subarray(8, 16).equals(log.subarray(16, 24))) return;
      pending.push(frame);
      if (frame.readUInt32BE(4) === 0) continue;
      for (const done of pending.splice(0)) this.pages.set(done.readUInt32BE(0), done.subarray(FRAME_HEADER));
    }
  }

  // The header names the first page of the free list, but may be gone. No other page is a count and then page numbers.
  private freedBy(page: Buffer): number[] {
    if (page.length < PAGE_SIZE || page[0] !== 0 || page.readUInt32BE(4) > PAGE_SIZE / 4 - 2) return [];
    return Array.from({ length: page.readUInt32BE(4) }, (_, index) => page.readUInt32BE(8 + 4 * index));
  }

  private rowAt(page: Buffer, start: number, hasRowid: boolean): PageRow {
    const [length, afterLength] = varintAt(page, start);
    const [rowid, at] = hasRowid ? varintAt(page, afterLength) : [undefined, afterLength];
    const size = Number(length);
    const local = localSize(size, hasRowid);
    if (size > this.pages.size * PAGE_SIZE) throw new RangeError("The row is longer than the file.");
    const parts = [page.subarray(at, at + local)];
    let next = local < size ? page.readUInt32BE(at + local) : 0;
    for (let left = size - local; left > 0; left -= PAGE_SIZE - 4) {
      const overflow = this.pages.get(next);
      if (!overflow) throw new RangeError("The rest of the row is missing.");
      parts.push(overflow.subarray(4, 4 + left));
      next = overflow.readUInt32BE(0);
    }
    return { rowid, values: decodeRecord(Buffer.concat(parts)) };
  }
}

/** How much of a row is in its cell. The rest is in a chain of overflow pages. */
function localSize(size: number, hasRowid: boolean): number {
  const most = hasRowid ? PAGE_SIZE - 35 : Math.floor(((PAGE_SIZE - 12) * 64) / 255) - 23;
  if (size <= most) return size;
  const least = Math.floor(((PAGE_SIZE - 12) * 32) / 255) - 23;
  const fitted = least + ((size - least) % (PAGE_SIZE - 4));
  return fitted <= most ? fitted : least;
}

function decodeRecord(record: Buffer): PageValue[] {
  const [headerSize, firstType] = varintAt(record, 0);
  const values: PageValue[] = [];
  let at = Number(headerSize);
  for (let typeAt = firstType; typeAt < headerSize; ) {
    const [code, next] = varintAt(record, typeAt);
    const type = Number(code);
    const size = INTEGER_SIZES[type] ?? (type - 13) / 2;
    // An even type is a blob, and overkit stores none.
    if (size < 0 || !Number.isInteger(size)) throw new RangeError("The value is of no known type.");
    values.push(decodeValue(type, record.subarray(at, at + size)));
    [at, typeAt] = [at + size, next];
  }
  if (at !== record.length) throw new RangeError("The values do not fill the row.");
  return values;
}

function decodeValue(type: number, bytes: Buffer): PageValue {
  if (type === 0) return null;
  if (type <= 5) return bytes.readIntBE(0, bytes.length);
  if (type === 6) return bytes.readBigInt64BE();
  if (type === 7) return bytes.readDoubleBE();
  return type <= 9 ? type - 8 : UTF8.decode(bytes);
}

/** The number, and where the next thing starts. */
function varintAt(bytes: Buffer, start: number): [bigint, number] {
  let value = 0n;
  for (let at = start; at < start + 8; at++) {
    const byte = bytes.readUInt8(at);
    value = (value << 7n) | BigInt(byte & 0x7f);
    if (byte < 0x80) return [value, at + 1];
  }
  return [BigInt.asIntN(64, (value << 8n) | BigInt(bytes.readUInt8(start + 8))), start + 9];
}
