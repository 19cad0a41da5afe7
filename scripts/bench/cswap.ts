// The everyday verbs, with every account's figures fresh.
import { symlinkSync } from "node:fs";
import { makeHome } from "./home.ts";
import { compare, measure } from "./measure.ts";
import type { Bench, Result } from "./suite.ts";

export default async function cswap(bench: Bench): Promise<Result[]> {
  const results: Result[] = [];
  for (const accounts of [3, 30]) {
    const { env, bin } = await makeHome(bench, accounts);
    // Without a client on PATH, cswap would not even look for stale figures.
    symlinkSync(bench.empty, bin("claude"));
    const verb = (expect: RegExp, ...args: string[]) => ({ command: [bin("cswap"), ...args], env, expect });
    const { empty, ...verbs } = await measure({
      list: verb(/Fable/, "list"),
      status: verb(/live/, "status"),
      switch: verb(/^Switched/, "switch"),
      dir: verb(/homes/, "dir", "acct2"),
      empty: { command: [bench.empty], env },
    });
    for (const measured of Object.values(verbs)) {
      results.push(
        compare(`cswap ${measured.name}, ${accounts} accounts`, "ms CPU", measured, empty, accounts > 3 ? 6 : 4),
      );
    }
  }
  return results;
}
