import { expect, test } from "bun:test";
import * as v from "valibot";
import { unacknowledgedDamage } from "../../lib/core/damage.ts";
import { transaction } from "../../lib/core/database.ts";
import { RecordTable } from "../../lib/core/records.ts";
import { contextIn } from "../support/context.ts";
import { Sandbox } from "../support/sandbox.ts";

const ZOO = { name: "zoo", migrations: ["CREATE TABLE birds (id TEXT PRIMARY KEY, record TEXT NOT NULL)"] };
const birds = new RecordTable(ZOO, "birds", v.object({ eggs: v.number() }));

test("a record that is put again keeps its place and its unknown fields", async () => {
  await using box = new Sandbox({ kit: false });
  const ctx = contextIn(box);
  birds.put(ctx, { id: "wren" }, { eggs: 1 });
  birds.put(ctx, { id: "heron" }, { eggs: 2 });
  birds.put(ctx, { id: "wren" }, { eggs: 3, ring: "blue" });
  expect(birds.select(ctx, "true ORDER BY rowid")).toEqual([{ eggs: 3, ring: "blue" }, { eggs: 2 }]);
});

test("a record of the wrong shape is skipped, reported and kept", async () => {
  await using box = new Sandbox({ kit: false });
  const ctx = contextIn(box);
  birds.put(ctx, { id: "wren" }, { eggs: "several" });
  birds.put(ctx, { id: "heron" }, { eggs: 2 });
  expect(birds.entries(ctx, "id")).toEqual([["heron", { eggs: 2 }]]);
  expect(unacknowledgedDamage(ctx)).toMatchObject([{ database: "zoo", table: "birds" }]);
  expect(birds.count(ctx)).toBe(2);
});

test("a transaction that fails stores nothing", async () => {
  await using box = new Sandbox({ kit: false });
  const ctx = contextIn(box);
  const work = () => {
    birds.put(ctx, { id: "wren" }, { eggs: 1 });
    throw new Error("halfway");
  };
  expect(() => transaction(ctx, ZOO, work)).toThrow("halfway");
  expect(birds.count(ctx)).toBe(0);
});
