import { expect, test } from "bun:test";
import { writeContextFill } from "../../../lib/accounts/usage/context-fill.ts";
import { writeNote } from "../../../lib/core/notes.ts";
import { bestForSession } from "../../../lib/features/swap/manual-switch.ts";
import { accountIn } from "../../support/logins.ts";
import { boxWith } from "./account-sandbox.ts";
import { standInSession } from "./fake-session.ts";

const FRESH_PRO = { plan: "pro", usage: { fiveHour: 5, week: 5 } } as const;
const NEARLY_FULL = { usage: { fiveHour: 95 } };

async function swap(box, ...words) {
  const { stdout, stderr } = await box.run(["swap-guard", "swap", ...words]);
  return stdout + stderr;
}

test("/swap best and /swap back move to and from the account that the views mark as best", async () => {
  await using box = await boxWith({
    small: FRESH_PRO,
    large: { plan: "ultra", usage: { week: 97 } },
    work: { plan: "enterprise", usage: { fiveHour: 0, week: 0 } },
  });
  const output = (...args) => box.succeed(["cswap", ...args, "--cached"]);
  expect((await swap(box)).match(/^.*\d \w+ ★.*/gm)).toEqual([expect.stringContaining("2 large ★")]);
  expect((await output("list")).match(/^.* {2}best {2}.*/gm)).toEqual([expect.stringMatching(/2 large .*Ultra/)]);
  const { accounts } = JSON.parse(await output("list", "--json"));
  expect(accounts.map(({ best }) => best)).toEqual([undefined, true, undefined]);
  expect(await output("menubar")).toMatch(/large\s★\s+no\slimit/);
  expect(await box.succeed(["ccherd", "accounts", "--cached"])).toMatch(/large.*(\n.+)* no 5h limit/);

  expect(await swap(box, "best")).toContain("Switched to large.");
  expect(await swap(box, "force", "BEST")).toContain("Already on large.");
  expect(await swap(box, "back")).toContain("Switched to small.");
  expect(accountIn(box)).toBe("small");
  await box.succeed(["cswap", "remove", "large", "--yes"]);
  expect(await swap(box, "back")).toContain("The earlier account, large, has been removed.");
  expect(await swap(box, "best")).toContain("Already on small.");
});

test("/swap best switches only for more room for the chosen model, unless best is an alias", async () => {
  await using box = await boxWith({ one: NEARLY_FULL, two: NEARLY_FULL, small: FRESH_PRO });
  box.writeJson(".claude/settings.json", { model: "fable" });
  await swap(box, "two");
  expect(await swap(box, "best")).toContain("Already on two.");
  for (const name of ["one", "two"] as const) {
    box.seats[name].cap();
    box.recordUsage(name);
  }
  expect(await swap(box, "best")).toContain("No account in this pool is known to have room.");
  await box.succeed(["cswap", "alias", "small", "best"]);
  expect(await swap(box, "best")).toContain("Switched to best.");
  expect(await swap(box, "back")).toContain("Switched to two.");
});

test.each([
  ["claude-fable-5-2", { busy: NEARLY_FULL }, ["cap: one > busy"]],
  ["claude-fable-5-2", {}, []],
  ["claude-opus-5-6", { busy: NEARLY_FULL }, ["cap: one > small"]],
])("a subagent's limit does not move a session on %s to a plan without that model", async (model, others, moves) => {
  await using box = await boxWith({ one: {}, small: FRESH_PRO, ...others });
  const session = standInSession(box);
  writeContextFill(session.ctx, session.id, { model });
  await session.prompt();
  await session.capModel("Sonnet", { agent_id: "a1" });
  expect(box.switches()).toEqual(moves);
});

test("auto-swap moves to a Pro only for a user who does not work with Fable", async () => {
  await using box = await boxWith({ one: { usage: { fiveHour: 10 } }, small: FRESH_PRO });
  box.seats.one.setUsage({ fiveHour: 95 });
  box.recordUsage("one");
  for (const [model, live] of [
    ["fable", "one"],
    ["opus", "small"],
  ]) {
    box.writeJson(".claude/settings.json", { model });
    await box.run(["cswap", "auto", "--once"]);
    expect(accountIn(box)).toBe(live);
  }
});

test("/swap best takes the session's model from its transcript when overkit's statusline is not in use", async () => {
  await using box = await boxWith({ one: { usage: { week: 99 } }, small: FRESH_PRO });
  const message = { model: "claude-fable-5-2", usage: { input_tokens: 10, output_tokens: 1 } };
  box.write(".claude/projects/p/s.jsonl", `${JSON.stringify({ type: "assistant", message })}\n`);
  expect([bestForSession(box.ctx, undefined)?.alias, bestForSession(box.ctx, "s")?.alias]).toEqual(["small", "one"]);
});

test("with function hooks on, a limit on one of the client's own requests sends the model no message", async () => {
  await using box = await boxWith({ one: {}, two: {} });
  const session = standInSession(box);
  writeNote(box.ctx, "function-hooks", String(process.pid), { at: Date.now() });
  await session.capModel("Opus", { agent_id: "compaction" });
  expect([box.switches(), session.received]).toEqual([["cap: one > two"], []]);
});
