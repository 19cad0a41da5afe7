// The first scan of a corpus and a later one, beside ccusage. BENCH_SPEND_MB=1000,10000 chooses other sizes.
import { appendFileSync, chmodSync, rmSync } from "node:fs";
import { join } from "node:path";
import { replyRow, writeCorpus } from "../../test/support/transcripts.ts";
import { makeHome } from "./home.ts";
import { compare, measure } from "./measure.ts";
import { fetchPeer } from "./peers.ts";
import type { Bench, Result, Unit } from "./suite.ts";

const UNITS: Unit[] = ["ms wall", "ms CPU", "MB"];

export default async function spend(bench: Bench): Promise<Result[]> {
  // Its native program, without the Node launcher that would add to its time.
  const native = `@ccusage/ccusage-${process.platform}-${process.arch}/bin/ccusage`;
  const peer = join(fetchPeer("ccusage", "20.0.24"), native);
  chmodSync(peer, 0o755);
  const results: Result[] = [];
  for (const megabytes of (process.env.BENCH_SPEND_MB ?? "100,1000").split(",").map(Number)) {
    results.push(...(await measureCorpus(bench, peer, megabytes)));
  }
  return results;
}

async function measureCorpus(bench: Bench, peer: string, megabytes: number): Promise<Result[]> {
  const { dir, env, bin } = await makeHome(bench, 3);
  const projects = join(dir, ".claude/projects");
  const { total } = writeCorpus(projects, megabytes * 1e6, 1, Date.now());
  const ours = {
    command: [bin("swap-guard"), "spend", "--all", "--json"],
    expect: RegExp(`"output": ${total.output},`),
  };
  const fresh = join(dir, "fresh");
  let replies = 0;
  const { first, later, ccusage } = await measure(
    {
      first: {
        ...ours,
        env: { ...env, OVERKIT_HOME: fresh },
        prepare: () => rmSync(fresh, { recursive: true, force: true }),
      },
      // A session has gone on since the last scan.
      later: {
        ...ours,
        env,
        prepare: () => appendFileSync(join(projects, "open.jsonl"), replyRow({ id: `open${replies++}`, input: 1 })),
      },
      ccusage: { command: [peer, "claude", "daily", "--json", "--offline"], env, expect: /"totals"/ },
    },
    megabytes > 1000 ? 3 : 9,
  );
  rmSync(dir, { recursive: true, force: true });
  const size = megabytes < 1000 ? `${megabytes} MB` : `${megabytes / 1000} GB`;
  const hasTarget = megabytes === 1000;
  return [
    ...UNITS.map((unit) => compare(`Spend, first scan of ${size}`, unit, first, ccusage, hasTarget ? 0.4 : undefined)),
    compare(`Spend, later scan of ${size}`, "ms wall", later, ccusage, hasTarget ? 0.05 : undefined),
  ];
}
