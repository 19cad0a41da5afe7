import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { EXECUTABLES } from "../../lib/core/paths.ts";
import { type BuildOptions, build, compile } from "../build.ts";
import type { Bench } from "./suite.ts";

/** Builds the executables and the empty program in a folder that goes when this is disposed. */
export function prepareBench(options?: BuildOptions): Bench & Disposable {
  using stack = new DisposableStack();
  const scratch = mkdtempSync(join(tmpdir(), "overkit-bench-"));
  stack.defer(() => rmSync(scratch, { recursive: true, force: true, maxRetries: 5 }));
  const proxy = stack.use(
    Bun.listen({ hostname: "127.0.0.1", port: 0, socket: { data: (socket) => void socket.end() } }),
  );
  const [dist, empty] = [join(scratch, "dist"), join(scratch, "empty")];
  build("scripts/multicall.ts", EXECUTABLES, dist, options);
  writeFileSync(`${empty}.ts`, "");
  compile(`${empty}.ts`, empty);
  const held = stack.move();
  return { dist, empty, scratch, deadProxy: `http://127.0.0.1:${proxy.port}`, [Symbol.dispose]: () => held.dispose() };
}
