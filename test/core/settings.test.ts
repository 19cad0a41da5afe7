import { expect, test } from "bun:test";
import { saveSetting } from "../../lib/core/save-setting.ts";
import { numberSetting, readSetting, requireSetting, switchSetting } from "../../lib/core/settings.ts";
import { contextIn } from "../support/context.ts";
import { Sandbox } from "../support/sandbox.ts";

const FILE = ".config/overkit/config.toml";
const LEVEL = numberSetting({ key: "alarm.warnAt", description: "", default: 90, min: 50, max: 99 });
const ENABLED = switchSetting({ key: "bell.enabled", description: "", default: false });

test.each([
  ["clean", "# mine\n[alarm]\nwarnAt = 70 # why\n"],
  ["saved on Windows", "\ufeff# mine\r\n[alarm]\r\nwarnAt = 70 # why\r\n"],
  ["in other letter case", "# mine\n[Alarm]\nWARNAT = 70 # why\n"],
  ["with dotted keys", "# mine\nalarm.warnAt = 70 # why\n"],
])("a file that is %s keeps its comments through changes", async (_, text) => {
  await using box = new Sandbox({ kit: false });
  const ctx = contextIn(box);
  box.write(FILE, text);
  expect(readSetting(ctx, LEVEL)).toBe(70);
  await saveSetting(ctx, LEVEL, "80");
  await saveSetting(ctx, ENABLED, "On");
  expect([readSetting(ctx, LEVEL), readSetting(ctx, ENABLED)]).toEqual([80, true]);
  expect(box.read(FILE)).toMatch(/# mine[\s\S]*80 # why/);
  await saveSetting(ctx, LEVEL, undefined);
  expect(readSetting(ctx, LEVEL)).toBe(90);
});

test("setting, changing and unsetting a key leaves every other byte as it was", async () => {
  await using box = new Sandbox({ kit: false });
  const ctx = contextIn(box);
  const around = (lines: string) => `\ufeff# mine  \r\n[alarm]  \nloud = true \n${lines}\t\n[other]\n\tx = 2  \r\n\n\n`;
  box.write(FILE, around(""));
  await saveSetting(ctx, LEVEL, 60);
  await saveSetting(ctx, LEVEL, 70);
  expect(box.read(FILE)).toBe(around("warnAt = 70\r\n"));
  await saveSetting(ctx, LEVEL, undefined);
  expect(box.read(FILE)).toBe(around(""));
});

test("changes made at once to a file that does not exist yet are all kept", async () => {
  await using box = new Sandbox({ kit: false });
  const ctx = contextIn(box);
  await Promise.all([saveSetting(ctx, LEVEL, 60), saveSetting(ctx, ENABLED, true)]);
  expect([readSetting(ctx, LEVEL), readSetting(ctx, ENABLED)]).toEqual([60, true]);
});

test("a bad value or a broken file is refused by name", async () => {
  await using box = new Sandbox({ kit: false });
  const ctx = contextIn(box);
  const path = box.write(FILE, "[alarm]\nwarnAt = 5\n");
  expect(() => requireSetting(ctx, LEVEL)).toThrow(`alarm.warnAt in ${path} must be a number from 50 to 99, not 5.`);
  await expect(saveSetting(ctx, ENABLED, "constructor")).rejects.toThrow("must be true or false");
  box.write(FILE, "[alarm");
  await expect(saveSetting(ctx, LEVEL, 60)).rejects.toThrow(`${path} is not valid TOML`);
  expect(box.read(FILE)).toBe("[alarm");
  box.write(FILE, "#".repeat(2 ** 20 + 1));
  expect(() => requireSetting(ctx, LEVEL)).toThrow("1 MiB");
});

test.each([
  ["a typo in another section", "[alarm]\nwarnAt = 60\n[bell]\nenabled = yes please\n", "line 4"],
  ["a value out of range", "[alarm]\nwarnAt = 5\n", "from 50 to 99"],
  ["another encoding", Buffer.from("[alarm]\nwarnAt = 60\n", "utf16le"), "not UTF-8"],
])("after %s, the last good value applies with one warning", async (_, broken, cause) => {
  await using box = new Sandbox({ kit: false });
  const ctx = contextIn(box);
  await saveSetting(ctx, LEVEL, 70);
  box.write(FILE, broken);
  expect([readSetting(ctx, LEVEL), readSetting(ctx, LEVEL)]).toEqual([70, 70]);
  expect(String(ctx.stderr).split(cause)).toHaveLength(2);
  box.write(FILE, "");
  expect(readSetting(ctx, LEVEL)).toBe(90);
  box.write(FILE, "[alarm");
  expect(readSetting(ctx, LEVEL)).toBe(90);
});

test("in a file that was never good, the sections without a mistake apply", async () => {
  await using box = new Sandbox({ kit: false });
  const ctx = contextIn(box);
  box.write(FILE, "[bell]\nenabled = yes please\n[alarm]\nwarnAt = 60\n");
  expect([readSetting(ctx, LEVEL), readSetting(ctx, ENABLED)]).toEqual([60, false]);
});
