import { expect, test } from "bun:test";
import { readConfig } from "../../../lib/features/overnight/config.ts";
import { deskWith } from "../swap/account-sandbox.ts";

const FILE = ".overnight/config.toml";
const oldFile = (stop: number, weekly: number) =>
  `[limits]\n# No further job at this 5-hour use\nstop_utilization = ${stop}\n# No job above this weekly use\nweekly_max_utilization = ${weekly}\n`;

test("install lifts the limits that 0.1.0 wrote by itself, and keeps those that the user set", async () => {
  await using desk = await deskWith({ alice: {} });
  const limitsAfterInstall = async (toml: string) => {
    desk.write(FILE, toml);
    const isTold = (await desk.succeed(["overkit", "install"])).includes("commented");
    const { stopAt, weeklyMax } = readConfig(desk.ctx);
    return [stopAt, weeklyMax, isTold];
  };
  expect(await limitsAfterInstall(oldFile(60, 80))).toEqual([undefined, 100, true]);
  expect(await limitsAfterInstall(desk.read(FILE).replaceAll("# ", ""))).toEqual([60, 80, false]);
  expect(await limitsAfterInstall(oldFile(60, 70).replaceAll("\n", "\r\n"))).toEqual([undefined, 70, true]);
  await limitsAfterInstall('[run]\n# What a coding job may run\nrepo_commands = ["npm test","pytest","mix test"]\n');
  expect(readConfig(desk.ctx).repoCommands).toEqual([]);
});

test("in a new file, ready_by and the 5-hour stop follow a window that is changed later", async () => {
  await using desk = await deskWith({ alice: {} });
  await desk.succeed(["overnight", "install"]);
  await desk.succeed(["overkit", "config", "set", "overnight.window.end", "10:00"]);
  expect(readConfig(desk.ctx)).toMatchObject({ end: 600, readyBy: undefined, stopAt: undefined });
});
