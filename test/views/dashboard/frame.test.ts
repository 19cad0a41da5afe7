import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { withColour, withoutColour } from "../../../lib/core/text.ts";
import { DAY } from "../../../lib/core/time.ts";
import { projectWeek, sparkline } from "../../../lib/views/dashboard/accounts.ts";
import { intentOf } from "../../../lib/views/dashboard/actions.ts";
import { composeFrame, type Position } from "../../../lib/views/dashboard/frame.ts";
import { readSnapshot } from "../../../lib/views/dashboard/snapshot.ts";
import { contextIn } from "../../support/context.ts";
import type { Sandbox } from "../../support/sandbox.ts";
import { addCodex, addWork, dashboardSandbox } from "./sandbox.ts";

function sceneIn(box: Sandbox, columns: number) {
  const view = { now: Date.now(), columns: Math.max(1, columns - 3), paint: withColour };
  return readSnapshot(contextIn(box), { accounts: view, work: view });
}

function textAt(box: Sandbox, columns: number, rows: number, position: Partial<Position> = {}): string {
  const { lines } = composeFrame(sceneIn(box, columns), { tops: [], ...position }, { columns, rows }, withoutColour);
  return Bun.stripANSI(lines.join("\n"));
}

test("at any size and after any keys, the frame fits and the cursor is in view", async () => {
  await using box = await dashboardSandbox(12);
  addCodex(box, "primary");
  addWork(box, "漢字 🙂 ".repeat(30));
  const size = fc.record({ columns: fc.integer({ min: 2, max: 250 }), rows: fc.integer({ min: 1, max: 70 }) });
  const keys = fc.array(fc.constantFrom("up", "down", "pagedown", "end", "home", "tab", "shift+tab", "v"));
  const property = fc.property(size, keys, (size, keys) => {
    const snapshot = sceneIn(box, size.columns);
    let position: Position = { tops: [] };
    for (const key of [...keys, "down"]) {
      const frame = composeFrame(snapshot, position, size, withColour);
      expect(frame.lines).toHaveLength(size.rows);
      expect(Math.max(...frame.lines.map((line) => Bun.stringWidth(line)))).toBeLessThan(size.columns);
      if (size.rows >= 5 && size.columns >= 5) expect(frame.lines.join("")).toContain("❯");
      const intent = intentOf(key, snapshot, frame) as { move: Partial<Position> };
      position = { ...position, tops: frame.tops, ...intent.move };
    }
  });
  await fc.assert(property, { numRuns: 40 });
});

test("a list that is too long says so", async () => {
  await using box = await dashboardSandbox(20);
  expect(textAt(box, 80, 24)).toMatch(/more ↓$/);
});

test("an account in trouble shows its fix, even in a long list", async () => {
  await using box = await dashboardSandbox(20);
  addCodex(box, "side");
  box.write(".codex-accounts/lost/config.toml", "");
  expect(textAt(box, 60, 24, { selected: "codex:lost" })).toMatch(/❯ ○ +lost .*signed out[\s\S]*codex-swap login lost/);
});

test("a section that cannot be read leaves the others on screen", async () => {
  await using box = await dashboardSandbox(1);
  const { data, settings } = contextIn(box).paths;
  box.write(`${data}/machines.json`, "{");
  box.write(settings, "[");
  expect(textAt(box, 100, 30)).toMatch(/auto-swap unknown[\s\S]*1 work[\s\S]*Fleet unavailable.*\n.*machines\.json/);
});

test("the sparkline runs from the week's start to its reset, without last week's readings", () => {
  const day = (days: number, percent: number) => ({ at: days * DAY, percent });
  const week = { percent: 60, readAt: 10.5 * DAY, resetsAt: 14 * DAY, samples: [day(6, 99), day(8, 5), day(9, 30)] };
  expect(sparkline(week, 7, { now: 11.5 * DAY, paint: withoutColour })).toBe("·▁▃▅▅··");
  expect(projectWeek(week)).toMatchObject({ percent: 120, runsOutAt: expect.any(Number) });
  expect(projectWeek({ ...week, percent: 20 })).toEqual({ percent: 40, runsOutAt: undefined });
  expect(projectWeek({ ...week, readAt: 7.5 * DAY })).toBeUndefined();
});
