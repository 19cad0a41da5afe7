import { noFTL, numberOfDFGCompiles } from "bun:jsc";

/** Turns off the JIT's top tier for functions that mostly make native calls, where it costs more than it saves. */
export function compileLightly(...functions: ((...args: never[]) => unknown)[]): void {
  for (const hot of functions) noFTL(hot as () => unknown);
}

/** False in an executable of machine code, where JavaScriptCore claims a million compilations of any function. */
export function hasJit(): boolean {
  return numberOfDFGCompiles(hasJit) < 1_000_000;
}
