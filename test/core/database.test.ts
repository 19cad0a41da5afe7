import { expect, test } from "bun:test";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { databasePath, isFromNewerVersion, openDatabase, withDatabase } from "../../lib/core/database.ts";
import { contextIn } from "../support/context.ts";
import { Sandbox } from "../support/sandbox.ts";

const FIRST = { name: "words", migrations: ["CREATE TABLE words (word TEXT)"] };
const SECOND = { name: "words", migrations: [...FIRST.migrations, "ALTER TABLE words ADD count INTEGER DEFAULT 1"] };

test("an old database is migrated with its rows", async () => {
  await using box = new Sandbox({ kit: false });
  openDatabase(contextIn(box), FIRST).run("INSERT INTO words VALUES ('heron')");
  expect(openDatabase(contextIn(box), SECOND).query("SELECT * FROM words").all()).toEqual([
    { word: "heron", count: 1 },
  ]);
});

test("a database from a newer version is refused", async () => {
  await using box = new Sandbox({ kit: false });
  openDatabase(contextIn(box), SECOND);
  expect(() => openDatabase(contextIn(box), FIRST)).toThrow("from a newer overkit");
});

test.each([0x5a5a5a5a, -2, 257])("a garbled schema version, %d, is damage that costs no row", async (version) => {
  await using box = new Sandbox({ kit: false });
  const database = openDatabase(contextIn(box), FIRST);
  database.run(`INSERT INTO words VALUES ('heron'); PRAGMA user_version = ${version}`);
  database.close();
  const ctx = contextIn(box);
  expect(isFromNewerVersion(ctx, FIRST)).toBe(false);
  expect(openDatabase(ctx, FIRST).query("SELECT * FROM words").all()).toEqual([{ word: "heron" }]);
  expect(readdirSync(ctx.paths.data).join()).toContain("words.db.damaged-");
});

test("a query that meets damage replaces the database", async () => {
  await using box = new Sandbox({ kit: false });
  const ctx = contextIn(box);
  const database = openDatabase(contextIn(box), FIRST);
  database.run("INSERT INTO words VALUES ('heron')");
  database.close();
  const path = databasePath(ctx, "words");
  writeFileSync(path, readFileSync(path).fill(0xff, 4096));

  const read = () => withDatabase(ctx, FIRST, (open) => open.query("SELECT * FROM words").all());
  expect(read).toThrow("was damaged");
  expect(read()).toEqual([]);
  expect(readdirSync(ctx.paths.data).join()).toContain("words.db.damaged-");
});
