import { expect, setSystemTime, test } from "bun:test";
import { readFileSync } from "node:fs";
import { DAY } from "../../lib/core/time.ts";
import { groupLedBy, isLeaderRunning, isRunning, processStart } from "../../lib/os/processes.ts";
import { Sandbox } from "../support/sandbox.ts";
import { waitFor } from "../support/wait.ts";

test.if(process.platform === "linux")("a killed process that nobody has reaped does not run", async () => {
  await using box = new Sandbox({ kit: false });
  const parent = box.start(["sh", "-c", "sleep 600 & echo $!; exec sleep 600"]);
  const pid = Number(await parent.waitUntil(() => parent.stdout.includes("\n") && parent.stdout, "the child's id"));
  await waitFor(() => readFileSync(`/proc/${parent.pid}/comm`, "utf8") === "sleep\n");
  const start = processStart(pid);
  expect(isRunning(pid, start)).toBe(true);
  process.kill(pid, "SIGKILL");
  await waitFor(() => readFileSync(`/proc/${pid}/status`, "utf8").includes("zombie"));
  expect([isRunning(pid), isRunning(pid, start)]).toEqual([false, false]);
});

test.if(process.platform === "linux")("a worker outlives a jump of the clock, and not a restart of the machine", () => {
  const group = groupLedBy(process.pid);
  using _clock = { [Symbol.dispose]: () => setSystemTime() };
  setSystemTime(Date.now() + 3650 * DAY);
  expect([group, { ...group, bootId: "earlier" }].map(isLeaderRunning)).toEqual([true, false]);
});
