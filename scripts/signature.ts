// Ad-hoc code signatures of 64-bit Mach-O programs, in the layout of xnu's cs_blobs.h. Bun 1.5.0 signs what it compiles
// for arm64, but leaves its runtime's own signature on an x64 program, where it no longer fits.
import { readFileSync, writeFileSync } from "node:fs";

const LC_SEGMENT_64 = 0x19;
const LC_CODE_SIGNATURE = 0x1d;
const SIGNATURE_MAGIC = 0xfade0cc0;
const DIRECTORY_MAGIC = 0xfade0c02;
const AD_HOC = 0x2;
// With this flag, `codesign` and `strip` replace the signature without being forced to.
const LINKER_SIGNED = 0x20000;
const SHA_256 = 2;
const HASH_BYTES = 32;
const PAGE_BITS = 12;
const SEGMENT_ALIGNMENT = 0x4000;
const INDEX_BYTES = 20;
const DIRECTORY_BYTES = 88;
const IDENTIFIER = "overkit\0";

/** Signs the file if its signature is not valid, and fails if it then still is not. */
export function ensureSigned(path: string): void {
  const program = readFileSync(path);
  if (!signatureFault(program)) return;
  writeFileSync(path, signAdHoc(program));
  const fault = signatureFault(readFileSync(path));
  if (fault) throw new Error(`macOS would reject ${path}: ${fault}.`);
}

/** Why macOS would reject the program's signature, if it would. */
export function signatureFault(program: Buffer): string | undefined {
  const command = loadCommand(program, LC_CODE_SIGNATURE);
  if (command === undefined) return "it has no signature";
  const start = program.readUInt32LE(command + 8);
  const signature = program.subarray(start);
  if (signature.length !== program.readUInt32LE(command + 12)) return "its signature is not at its end";
  if (signature.readUInt32BE(0) !== SIGNATURE_MAGIC) return "its signature is damaged";
  const directory = signature.subarray(signature.readUInt32BE(16));
  if (!(directory.readUInt32BE(12) & AD_HOC)) return "its signature is not ad hoc";
  if (directory.readUInt32BE(32) !== start) return "its signature does not cover all of it";
  const recorded = directory.subarray(directory.readUInt32BE(16));
  const wrong = pageHashes(program.subarray(0, start), directory.readUInt8(39)).filter(
    (hash, page) => !hash.equals(recorded.subarray(page * HASH_BYTES, (page + 1) * HASH_BYTES)),
  );
  return wrong.length > 0 ? `${wrong.length} of its page hashes are wrong` : undefined;
}

/** The program with an ad-hoc signature in place of the one that it has. */
function signAdHoc(program: Buffer): Buffer {
  const command = loadCommand(program, LC_CODE_SIGNATURE);
  const [text, linkEdit] = ["__TEXT", "__LINKEDIT"].map((name) => loadCommand(program, LC_SEGMENT_64, name));
  if (!command || !text || !linkEdit) throw new Error("That is not a signed Mach-O program.");
  const code = Buffer.from(program.subarray(0, program.readUInt32LE(command + 8)));
  const pages = Math.ceil(code.length / 2 ** PAGE_BITS);
  const hashesAt = DIRECTORY_BYTES + IDENTIFIER.length;
  const directoryBytes = hashesAt + pages * HASH_BYTES;
  const size = INDEX_BYTES + directoryBytes;

  // The load commands are hashed too, so they get their new sizes first.
  const linkEditBytes = code.length + size - Number(code.readBigUInt64LE(linkEdit + 40));
  code.writeUInt32LE(size, command + 12);
  code.writeBigUInt64LE(BigInt(Math.ceil(linkEditBytes / SEGMENT_ALIGNMENT) * SEGMENT_ALIGNMENT), linkEdit + 32);
  code.writeBigUInt64LE(BigInt(linkEditBytes), linkEdit + 48);

  const directory = Buffer.alloc(hashesAt);
  const flags = AD_HOC | LINKER_SIGNED;
  words(DIRECTORY_MAGIC, directoryBytes, 0x20400, flags, hashesAt, DIRECTORY_BYTES, 0, pages, code.length).copy(
    directory,
  );
  directory.set([HASH_BYTES, SHA_256, 0, PAGE_BITS], 36);
  // These three say where the executable segment is, and that it belongs to a main program.
  directory.writeBigUInt64BE(code.readBigUInt64LE(text + 40), 64);
  directory.writeBigUInt64BE(code.readBigUInt64LE(text + 48), 72);
  directory.writeBigUInt64BE(1n, 80);
  directory.write(IDENTIFIER, DIRECTORY_BYTES);
  const index = words(SIGNATURE_MAGIC, size, 1, 0, INDEX_BYTES);
  return Buffer.concat([code, index, directory, ...pageHashes(code, PAGE_BITS)]);
}

function loadCommand(program: Buffer, kind: number, segment?: string): number | undefined {
  for (let left = program.readUInt32LE(16), at = 32; left > 0; left--, at += program.readUInt32LE(at + 4)) {
    const name = program.toString("latin1", at + 8, at + 24).replaceAll("\0", "");
    if (program.readUInt32LE(at) === kind && (!segment || name === segment)) return at;
  }
  return undefined;
}

function pageHashes(code: Buffer, pageBits: number): Buffer[] {
  const size = 2 ** pageBits;
  return Array.from({ length: Math.ceil(code.length / size) }, (_, page) =>
    Bun.CryptoHasher.hash("sha256", code.subarray(page * size, (page + 1) * size)),
  );
}

function words(...values: number[]): Buffer {
  return Buffer.from(Uint32Array.from(values).buffer).swap32();
}
