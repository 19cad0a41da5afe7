import { expect, test } from "bun:test";
import { installedBoxWith } from "../features/swap/account-sandbox.ts";
import { openClaude } from "../support/claude.ts";
import { limitMidTask } from "../support/task.ts";

test.each([
  ["opus", { fiveHour: 30, week: 30 }],
  ["fable", { fiveHour: 90, week: 90 }],
])("work on %s that meets a limit goes to a Max at %j, not to a fresh Pro", async (model, usage) => {
  await using box = await installedBoxWith({
    one: {},
    small: { plan: "pro", usage: { fiveHour: 5, week: 5 } },
    large: { plan: "max", usage },
  });
  const claude = await openClaude(box, { args: ["--model", model] });
  const task = limitMidTask(box.service, box.seats.one);
  await claude.submit(task.prompt);
  await task.finished();
  expect(task.route()).toEqual(["one 200", "one 429", "large 200", "large 200"]);
  await claude.waitUntilIdle();
  await claude.submit("/swap back");
  await claude.waitForScreen("Switched to one.");
  await claude.submit("/swap best");
  await claude.waitForScreen("Switched to large.");
});
