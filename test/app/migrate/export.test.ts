import { expect, test } from "bun:test";
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { parseExport } from "../../../lib/app/migrate/claude-swap-entry.ts";
import { HOUR } from "../../../lib/core/time.ts";
import { readCredentials } from "../../support/logins.ts";
import { Sandbox } from "../../support/sandbox.ts";
import { register, registered } from "../commands/cswap/setup.ts";
import { accountLines, filesWithTokens, SAMPLE_ACCOUNTS, SAMPLES } from "./helpers.ts";

const sample = (name = "export.cswap") => readFileSync(join(SAMPLES, name), "utf8");
// An export says neither who is disabled nor, to another machine, who is to be live.
const IMPORTED = SAMPLE_ACCOUNTS.map((line) => line.replace(/ (live|disabled)$/, ""));

test.each(["export.cswap", "export-full.cswap"])("claude-swap's %s is exported as it was imported", async (name) => {
  await using box = new Sandbox();
  const imported = await box.run(["cswap", "import", "-"], { stdin: `\ufeff${sample(name).replaceAll("\n", "\r\n")}` });
  expect(imported).toMatchObject({ code: 0, stderr: expect.stringContaining("only one machine") });
  expect(accountLines(box)).toEqual(IMPORTED);
  expect(readCredentials(box, registered(box, "work").home)?.mcpOAuth).toBeUndefined();

  await box.succeed(["cswap", "switch", "work"]);
  const exported = await box.run(["cswap", "--export", "out.cswap"]);
  expect(exported.stderr).toContain("only one machine");
  expect(statSync(box.path("project/out.cswap")).mode & 0o777).toBe(0o600);
  const { exportedAt, exportedFrom, swapVersion, ...theirs } = JSON.parse(sample());
  expect(box.readJson("project/out.cswap")).toMatchObject(theirs);
});

test("an import leaves working logins and taken names alone", async () => {
  await using box = new Sandbox();
  await register(box, "work");
  const own = accountLines(box)[0];
  const stdin = sample().replaceAll(/"expiresAt": \d+/g, `"expiresAt": ${Date.now() + HOUR}`);
  const { stderr } = await box.run(["cswap", "import", "-"], { stdin });
  expect(stderr).toMatch(/was account 1, and is 6 here.*did not get the alias "work"/s);
  expect(accountLines(box)).toEqual([own, ...IMPORTED.slice(1), "6 work@example.com fake-refresh-1"] as string[]);

  const withToken = (token: string, expiresAt: number) => {
    const file = JSON.parse(sample());
    Object.assign(file.accounts[1].credentials.claudeAiOauth, { refreshToken: token, expiresAt });
    return { stdin: JSON.stringify({ ...file, accounts: [file.accounts[1]] }) };
  };
  expect(await box.succeed(["cswap", "import", "-"], withToken("newer", Date.now() + 8 * HOUR))).toContain(
    "Skipped personal",
  );
  expect(await box.succeed(["cswap", "import", "-", "--force"], withToken("older", 1e12))).toContain("is newer than");
  expect(accountLines(box)[1]).toEndWith("fake-refresh-2");
  await box.succeed(["cswap", "import", "-", "--force"], withToken("newer", Date.now() + 8 * HOUR));
  expect(accountLines(box)[1]).toEndWith(" newer");
});

test.each([
  ["another version", '"version": 1', '"version": 2', '"version" is missing or wrong'],
  ["encryption", '"encrypted": false', '"encrypted": true', "is encrypted"],
  ["1,001 accounts", '"accounts": [', `"accounts": [${"{},".repeat(1000)}`, "over the limit of 1,000 accounts"],
  ["a path for an email", '"email": "side@', '"email": "../side@', '"accounts.2.email"'],
  ["a slot of 0", '"number": 2', '"number": 0', '"accounts.1.number"'],
  ["an alias twice", '"alias": "side"', '"alias": "WORK"', "repeats an earlier alias in account 3"],
  ["one login twice", "fake-refresh-3-2", "fake-refresh-2", "repeats an earlier login"],
  ["no login", '"sk-ant-api03-fake-key-4"', "{}", "has no login for account 4"],
  ["its end cut off", /\}\s*$/, "", "is not a JSON object"],
])("a file with %s is refused whole", (_flaw, good, bad, message) => {
  expect(() => parseExport(sample().replace(good, bad), "The file")).toThrow(message);
});

test("export and purge destroy nothing that the user has not agreed to lose", async () => {
  await using box = new Sandbox();
  await register(box, "work", "personal");
  box.write("project/notes.txt", "mine");
  expect((await box.run(["cswap", "export", "notes.txt"])).code).toBe(1);
  expect(box.read("project/notes.txt")).toBe("mine");
  expect(JSON.parse(await box.succeed(["cswap", "export", "-", "--account", "personal"])).accounts).toHaveLength(1);
  expect(await box.succeed(["cswap", "export", "accounts.cswap"])).toContain("Exported 2 accounts to ");

  await box.succeed(["cswap", "map", "personal"]);
  const live = readCredentials(box);
  expect(await box.run(["cswap", "purge"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("logins: personal."),
  });
  await box.succeed(["cswap", "purge", "--yes"]);
  expect(accountLines(box)).toEqual([]);
  expect(filesWithTokens(box, ".local/share/overkit")).toEqual([]);
  expect(box.exists(".local/share/overkit/projects.json")).toBe(false);
  expect(readCredentials(box)).toEqual(live);
});
