import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { ensureSigned, signatureFault } from "../scripts/signature.ts";
import { Sandbox } from "./support/sandbox.ts";

const CODE_BYTES = 10_000;

// Two segments and a signature that was made for something else, as Bun leaves a program for x64.
function program() {
  const bytes = Buffer.alloc(CODE_BYTES + 500, 7).fill(0, 0, 200);
  const put = (at, ...values) => bytes.set(new Uint8Array(Uint32Array.from(values).buffer), at);
  put(0, 0xfeedfacf, 0x01000007, 3, 2, 3, 160);
  put(32, 0x19, 72);
  bytes.write("__TEXT", 40);
  put(72, 0, 0, 8192);
  put(104, 0x19, 72);
  bytes.write("__LINKEDIT", 112);
  put(144, 8192, 0, bytes.length - 8192);
  put(176, 0x1d, 16, CODE_BYTES, 500);
  return bytes;
}

test("a program whose signature does not fit gets one that covers every page", async () => {
  await using box = new Sandbox({ kit: false });
  const path = box.write("program", program());
  expect(signatureFault(program())).toBe("its signature is damaged");
  ensureSigned(path);
  const signed = readFileSync(path);
  expect(signatureFault(signed)).toBeUndefined();
  expect(signed.subarray(-32).toHex()).toBe(Bun.SHA256.hash(program().subarray(8192, CODE_BYTES), "hex"));
  expect(Number(signed.readBigUInt64LE(152))).toBe(signed.length - 8192);

  expect(signatureFault(Buffer.concat([signed, Buffer.alloc(1)]))).toBe("its signature is not at its end");
  expect(signatureFault(signed.fill(1, 4000, 4200))).toBe("2 of its page hashes are wrong");
});
