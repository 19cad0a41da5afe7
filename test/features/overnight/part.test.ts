import { expect, test } from "bun:test";
import { readConfig } from "../../../lib/features/overnight/config.ts";
import { boxWith } from "../swap/account-sandbox.ts";

const FILE = ".overnight/config.toml";
const oldFile = (stop: number, weekly: number) =>
  `[limits]\n# No further job at this 5-hour use\nstop_utilization = ${stop}\n# No job above this weekly use\nweekly_max_utilization = ${weekly}\n`;

test("install lifts only the limits that 0.1.0 wrote by itself", async () => {
  await using box = await boxWith({ alice: {} });
  const limitsAfterInstall = async (toml: string) => {
    box.write(FILE, toml);
    const isTold = (await box.succeed(["overkit", "install"])).includes("commented");
    const { stopAt, weeklyMax } = readConfig(box.ctx);
    return [stopAt, weeklyMax, isTold];
  };
  expect(await limitsAfterInstall(oldFile(60, 80))).toEqual([undefined, 100, true]);
  expect(await limitsAfterInstall(box.read(FILE).replaceAll("# ", ""))).toEqual([60, 80, false]);
  expect(await limitsAfterInstall(oldFile(60, 70).replaceAll("\n", "\r\n"))).toEqual([undefined, 70, true]);
  await limitsAfterInstall('[run]\n# What a coding job may run\nrepo_commands = ["npm test","pytest","mix test"]\n');
  expect(readConfig(box.ctx).repoCommands).toEqual([]);
});

test("in a new file, ready_by and the 5-hour stop follow a window that is changed later", async () => {
  await using box = await boxWith({ alice: {} });
  await box.succeed(["overnight", "install"]);
  await box.succeed(["overkit", "config", "set", "overnight.window.end", "10:00"]);
  expect(readConfig(box.ctx)).toMatchObject({ end: 600, readyBy: undefined, stopAt: undefined });
});
