import { expect, test } from "bun:test";
import { join } from "node:path";
import { CHECKOUT } from "../../support/build.ts";
import { Sandbox } from "../../support/sandbox.ts";

test("the demo's tour shows a swap at a limit, a subagent, a handoff, a night batch and the dashboard", async () => {
  await using box = new Sandbox();
  const tour = await box.succeed([process.execPath, join(CHECKOUT, "scripts/demo/main.ts")]);
  expect(tour).toMatch(/weekly limit.*Reply from personal\..*Started review on (personal|studio).*Reply from \1\./s);
  expect(tour).toMatch(
    /Loaded the handoff.*Reply from primary\..*1 done, 0 failed.*at API prices.*Night queue 1 done/s,
  );
});
