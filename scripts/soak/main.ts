// bun run soak [--seed N] [--switches N] [--minutes N] [--mac] [--keep FOLDER]
import { cpSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { parseInteger } from "../../lib/core/command.ts";
import { describeError } from "../../lib/core/errors.ts";
import { onSignals } from "../../lib/core/subprocess.ts";
import { MINUTE } from "../../lib/core/time.ts";
import { removeSandboxes } from "../../test/support/sandbox.ts";
import { report } from "./report.ts";
import { type Bounds, soak } from "./soak.ts";
import { createWorld } from "./world.ts";

function readOptions(): Bounds & { seed: number; mac: boolean; keep?: string } {
  const text = { type: "string" } as const;
  try {
    const options = { seed: text, switches: text, minutes: text, keep: text, mac: { type: "boolean" } } as const;
    const { values } = parseArgs({ options });
    const { seed = String(Date.now() % 100_000), switches = "500", minutes = "20", mac = false, keep } = values;
    return {
      seed: parseInteger("--seed", seed, { min: 0, max: 2 ** 32 }),
      switches: parseInteger("--switches", switches, { min: 1, max: 5000 }),
      longestMs: parseInteger("--minutes", minutes, { min: 1, max: 45 }) * MINUTE,
      mac,
      keep,
    };
  } catch (error) {
    console.error(error instanceof TypeError ? error.message : describeError(error));
    process.exit(2);
  }
}

const { seed, mac, keep, ...bounds } = readOptions();
using _interrupts = onSignals(["SIGINT", "SIGTERM"], () => void removeSandboxes().finally(() => process.exit(130)));
try {
  console.log(`Seed ${seed}\n`);
  const world = await createWorld(seed, mac);
  console.log(report(world, await soak(world, bounds)));
  if (keep) {
    cpSync(world.box.home, keep, { recursive: true, filter: (path) => !/\.local\/(bin|lib)$/.test(path) });
    const record = { caps: world.caps, switches: world.switches(), requests: world.traffic.all() };
    writeFileSync(join(keep, "soak.json"), JSON.stringify({ ...record, notifications: world.box.notifications() }));
  }
  if (world.violations.size > 0) process.exitCode = 1;
} finally {
  await removeSandboxes();
}
