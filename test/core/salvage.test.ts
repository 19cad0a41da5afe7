import { expect, test } from "bun:test";
import { readFileSync, utimesSync, writeFileSync } from "node:fs";
import { readDamage } from "../../lib/core/damage.ts";
import { checkDatabase, databasePath, openDatabase } from "../../lib/core/database.ts";
import { LEDGER } from "../../lib/features/spend/ledger.ts";
import { contextIn } from "../support/context.ts";
import { Sandbox } from "../support/sandbox.ts";

const PAGE = 4096;
const ZOO = {
  name: "zoo",
  migrations: [
    `CREATE TABLE birds (id INTEGER PRIMARY KEY, record TEXT NOT NULL, name AS (record ->> 'name'));
     CREATE INDEX birds_by_name ON birds (name);`,
    "CREATE TABLE weights (grams REAL, bird TEXT, at INTEGER, PRIMARY KEY (bird, at)) WITHOUT ROWID",
  ],
};

const contents = (database) => ["birds", "weights"].map((name) => database.query(`SELECT * FROM ${name}`).all());
const destroy = (file, page) => file.fill(0xa5, (page - 1) * PAGE, page * PAGE);
const pageOf = (database, name, kind) =>
  database.query("SELECT pageno FROM dbstat WHERE name = ? AND pagetype = ? LIMIT 1").get(name, kind).pageno;

/** Tables of many pages, with rows longer than a page, and free pages that still hold deleted rows. */
function stocked(box, spec = ZOO) {
  const database = openDatabase(contextIn(box), spec);
  database.transaction(() => {
    for (let id = 1; id <= 600; id++) {
      const record = { name: `wrén ${id}`, song: "la".repeat(id % 50 === 0 ? 5000 + id : 40) };
      database.run("INSERT INTO birds VALUES (?, ?)", [id, JSON.stringify(record)]);
      if (spec === ZOO) database.run("INSERT INTO weights VALUES (?, ?, ?)", [id / 4 - 9, record.name, id * 2 ** 40]);
    }
    database.run("DELETE FROM birds WHERE id BETWEEN 200 AND 400");
  })();
  return database;
}

function recovered(box, spec, damage) {
  const ctx = contextIn(box);
  const path = databasePath(ctx, spec.name);
  writeFileSync(path, damage(readFileSync(path)));
  utimesSync(path, new Date(), new Date(Date.now() + 60_000));
  checkDatabase(ctx, spec);
  return { database: openDatabase(ctx, spec), salvage: readDamage(ctx)[0].salvage };
}

test.each(
  [
    ["its header", () => (file) => file.fill(0, 0, 100)],
    ["its version", () => (file) => file.fill(0, 60, 64)],
    ["its first page", () => (file) => destroy(file, 1)],
    [
      "a table's root",
      (database, page = pageOf(database, "birds", "internal")) =>
        (file) =>
          destroy(file, page),
    ],
    [
      "an index",
      (database, page = pageOf(database, "birds_by_name", "leaf")) =>
        (file) =>
          destroy(file, page),
    ],
  ].map(([what, plan]) => ({ what, plan })),
)("a file that has lost $what gives up every row, and no deleted one", async ({ plan }) => {
  await using box = new Sandbox({ kit: false });
  const original = stocked(box);
  const [before, damage] = [contents(original), plan(original)];
  original.close(true);
  const { database, salvage } = recovered(box, ZOO, damage);
  expect(contents(database)).toEqual(before);
  expect(salvage.rows).toBe(999);
});

test("a destroyed page in the middle costs only its own rows, and its table is named", async () => {
  await using box = new Sandbox({ kit: false });
  const original = stocked(box);
  const [birds, weights] = contents(original);
  const sql = "SELECT pageno, ncell FROM dbstat WHERE name = 'birds' AND pagetype = 'leaf' LIMIT 1 OFFSET 3";
  const { pageno, ncell } = original.query(sql).get();
  original.close(true);
  const { database, salvage } = recovered(box, ZOO, (file) => destroy(file, pageno));
  const [left, leftWeights] = contents(database);
  expect(left).toHaveLength(birds.length - ncell);
  expect(birds).toEqual(expect.arrayContaining(left));
  expect(leftWeights).toEqual(weights);
  expect(salvage.incomplete).toEqual(["birds"]);
});

test("rows that a crash left in the write-ahead log are recovered", async () => {
  await using box = new Sandbox({ kit: false });
  await using copy = new Sandbox({ kit: false });
  const original = stocked(box);
  original.run("PRAGMA wal_checkpoint(TRUNCATE); UPDATE birds SET record = '{}' WHERE id = 7");
  for (const name of ["zoo.db", "zoo.db-wal"].map((file) => `.local/share/overkit/${file}`))
    copy.write(name, readFileSync(box.path(name)));
  expect(contents(recovered(copy, ZOO, (file) => file.fill(0, 0, 16)).database)).toEqual(contents(original));
});

test("a damaged file of an older version is recovered and then migrated", async () => {
  await using box = new Sandbox({ kit: false });
  const older = { ...ZOO, migrations: ZOO.migrations.slice(0, 1) };
  stocked(box, older).close(true);
  const newer = { ...ZOO, migrations: [...older.migrations, "ALTER TABLE birds RENAME TO fowl"] };
  const { database } = recovered(box, newer, (file) => file.fill(0, 0, 16));
  expect(database.query("SELECT * FROM fowl").all()).toHaveLength(399);
});

test("a file that was emptied does not pass for a new one", async () => {
  await using box = new Sandbox({ kit: false });
  stocked(box).close(true);
  expect(recovered(box, ZOO, () => "").salvage).toEqual({ rows: 0, incomplete: ["birds", "weights"] });
});

test("calls whose totals were lost are forgotten, so that the next scan counts them again", async () => {
  await using box = new Sandbox({ kit: false });
  const ledger = openDatabase(contextIn(box), LEDGER);
  ledger.run(`INSERT INTO totals (id) VALUES (1); INSERT INTO calls (key, total) VALUES (-5, 1);
    INSERT INTO logs (path) VALUES ('one.jsonl'); INSERT INTO titles VALUES ('one', 'Herons')`);
  const page = pageOf(ledger, "totals", "leaf");
  ledger.close(true);
  const { database } = recovered(box, LEDGER, (file) => destroy(file, page));
  const counts = ["calls", "logs", "titles"].map((name) => database.query(`SELECT * FROM ${name}`).all().length);
  expect(counts).toEqual([0, 0, 1]);
});
