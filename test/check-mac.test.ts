import { expect, test } from "bun:test";
import { join } from "node:path";
import { CHECKOUT } from "./support/build.ts";
import { Sandbox } from "./support/sandbox.ts";
import { PATIENCE_MS } from "./support/wait.ts";

// On a Mac it would use the real keychain program and launchd, which is for scripts/check-mac.sh to do.
test.if(process.platform === "linux")("the check for Macs passes in the Mac mode, and measures the cache", async () => {
  await using box = new Sandbox();
  const env = { OVERKIT_KEYCHAIN_CACHE_MS: "3000" };
  const script = [process.execPath, join(CHECKOUT, "scripts/check-mac/main.ts")];
  const table = await box.succeed(script, { env, timeoutMs: 2 * PATIENCE_MS });
  expect(table).toContain("on a simulated Mac");
  expect([table.match(/\| ok \|/g)?.length, table.match(/needs a Mac/g)?.length]).toEqual([7, 3]);
  expect(table).toMatch(/Old token after a switch \| ok \| \d\.\d s; overkit allows for 3\.5 s/);
});
