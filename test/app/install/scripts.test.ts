import { expect, test } from "bun:test";
import { join } from "node:path";
import { CHECKOUT } from "../../support/build.ts";
import { Sandbox } from "../../support/sandbox.ts";
import { PATIENCE_MS } from "../../support/wait.ts";

test("the demo's tour shows a limit passing, the plan, a night job merged, a subagent, a handoff and the dashboard", async () => {
  await using box = new Sandbox();
  const tour = await box.succeed([process.execPath, join(CHECKOUT, "scripts/demo/main.ts")], {
    timeoutMs: 2 * PATIENCE_MS,
  });
  expect(tour).toMatch(/weekly limit.*Reply from personal\..*Reserve +Spare +Expires/s);
  expect(tour).toMatch(/1 done, 0 failed.*\+The parser receives.*git log --oneline\n\w+ .*Spell receives correctly/s);
  expect(tour).toMatch(/Started review on (personal|studio).*Reply from \1\./s);
  expect(tour).toMatch(/Loaded the handoff.*Reply from primary\..*at API prices.*Night queue 1 done/s);
});
