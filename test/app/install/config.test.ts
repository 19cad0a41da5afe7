import { expect, test } from "bun:test";
import { ALL_SETTINGS } from "../../../lib/app/settings/files.ts";
import { SETTINGS } from "../../../lib/app/settings/table.ts";
import { checkSetting } from "../../../lib/core/settings.ts";
import { SETTINGS_PAGE, withCurrentTable } from "../../../scripts/settings-table.ts";
import { Sandbox } from "../../support/sandbox.ts";

const FILE = ".config/overkit/config.toml";
const KEY = "autoswitch.threshold";

test("setting and unsetting a value keeps the file's comments", async () => {
  await using box = new Sandbox();
  const config = (...args: string[]) => box.succeed(["overkit", "config", ...args]);
  box.write(FILE, "# mine\n[autoswitch]\nstrategy = 'best' # for now\n");
  expect(await config("set", KEY, "85")).toBe(`${KEY} = 85\n`);
  expect(await config("get", KEY.toUpperCase())).toBe("85\n");
  expect((await config()).replace(/\s+/g, " ")).toMatch(
    /autoswitch\.threshold 85 .*\(a number from 50 to 99\.9; default 90\)/,
  );
  expect(JSON.parse(await config("unset", KEY, "--json"))).toMatchObject({ key: KEY, value: 90, isSet: false });
  expect(box.read(FILE)).toBe("# mine\n[autoswitch]\nstrategy = 'best' # for now\n");
});

test("the night queue's settings are set in its own file, and the grouped list fits 100 columns", async () => {
  await using box = new Sandbox();
  const config = (...args: string[]) => box.succeed(["overkit", "config", ...args]);
  box.write(".overnight/config.toml", "# mine\n[window]\nend = '6am'\n");
  expect(await config("set", "overnight.window.start", "11pm")).toBe("overnight.window.start = 23:00\n");
  await config("set", "overnight.run.repo_commands", '["just test"]');
  await config("set", "overnight.limits.stop_utilization", "70");
  expect((await box.run(["overkit", "config", "set", "overnight.window.end", "soon"])).code).toBe(1);
  expect(await box.succeed(["overnight", "config"])).toMatch(/"23:00".*"06:00".*utilization = 70.*\["just test"\]/s);
  expect(await config("unset", "overnight.window.start")).toContain("01:00 (the default)");
  expect([box.read(".overnight/config.toml").startsWith("# mine"), box.exists(FILE)]).toEqual([true, false]);

  const lines = (await config()).split("\n");
  expect(lines.filter((line) => Bun.stringWidth(line) > 100)).toEqual([]);
  expect(lines).toEqual(expect.arrayContaining(["autoswitch", "overnight"]));
  expect(await config("list", "overnight")).not.toContain("autoswitch");
});

test("a bad value or key is refused with the valid choices", async () => {
  await using box = new Sandbox();
  const value = await box.run(["overkit", "config", "set", KEY, "120"]);
  expect([value.code, value.stderr]).toEqual([1, expect.stringContaining("from 50 to 99.9")]);
  const key = await box.run(["overkit", "config", "set", "threshold", "80"]);
  expect([key.code, key.stderr]).toEqual([1, expect.stringContaining(KEY)]);
  expect(box.exists(FILE)).toBe(false);
});

test("the list shows unknown keys and bad values beside the valid settings", async () => {
  await using box = new Sandbox();
  box.write(FILE, "\ufeffstray = 1\r\n[AutoSwitch]\r\nThreshold = 5\r\ntreshold = 80\r\n");
  const { code, stdout, stderr } = await box.run(["overkit", "config", "--json"]);
  expect(code).toBe(1);
  expect(JSON.parse(stdout).unknownKeys).toEqual(["stray", "AutoSwitch.treshold"]);
  expect(JSON.parse(stdout).settings).toHaveLength(ALL_SETTINGS.length);
  expect(stderr).toMatch(/treshold .* is not a setting[\s\S]*threshold must be/);
});

test("ccherd config names a bad value under its own short names", async () => {
  await using box = new Sandbox();
  box.write(FILE, "[herd]\nmaxRunning = 0\n");
  const { code, stdout, stderr } = await box.run(["ccherd", "config"]);
  expect(code).toBe(1);
  expect(stdout).toMatch(/^ +five-hour-limit +90 /);
  expect(stderr).toContain("herd.maxRunning must be a number from 1 to 200");
  const mended = await box.succeed(["ccherd", "config", "max-running", "4", "--json"]);
  expect(JSON.parse(mended).settings).toEqual({ "max-running": 4 });
});

test("each key is listed once, with a default that it accepts", () => {
  expect(new Set(SETTINGS.map(({ key }) => key.toLowerCase())).size).toBe(SETTINGS.length);
  for (const setting of SETTINGS) expect(checkSetting(setting, setting.default)).toEqual(setting.default);
});

test("the table in the docs is current (renew it with: bun scripts/settings-table.ts)", async () => {
  const page = await Bun.file(SETTINGS_PAGE).text();
  expect(page).toBe(withCurrentTable(page));
});
