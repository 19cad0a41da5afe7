import { expect, test } from "bun:test";
import { HOOKS } from "../../lib/app/install/hooks.ts";
import { recentFailures } from "../../lib/core/failures.ts";
import { register } from "../app/commands/cswap/setup.ts";
import { contextIn } from "../support/context.ts";
import { Sandbox } from "../support/sandbox.ts";

test("the statusline and every hook act on a whole JSON object, although their input stays open", async () => {
  await using box = new Sandbox();
  await register(box, "ann");
  const run = async (argv, fields) => {
    const child = box.start(argv);
    // The text is longer than a pipe holds, so that pieces which are not the last end in a brace too.
    child.write(`${JSON.stringify({ session_id: "one", cwd: box.home, text: "}".repeat(200_000), ...fields })}\n`);
    return await child.result();
  };
  expect((await run(["statusline"], { model: { display_name: "Heron" } })).stdout).toContain("Heron");
  for (const { executable, name, event } of HOOKS)
    expect((await run([executable, "hook", name], { hook_event_name: event })).code).toBe(0);
  expect(recentFailures(contextIn(box), 0)).toEqual([]);
});
