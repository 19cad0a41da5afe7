import { expect, test } from "bun:test";
import { utimesSync } from "node:fs";
import { pruneNotes, readNote, writeNote } from "../../lib/core/notes.ts";
import { DAY } from "../../lib/core/time.ts";
import { contextIn } from "../support/context.ts";
import { Sandbox } from "../support/sandbox.ts";

test("a note's age is counted in days of use", async () => {
  await using box = new Sandbox({ kit: false });
  const ctx = contextIn(box);
  const write = (key: string) => {
    writeNote(ctx, "topic", key, {});
    utimesSync(`${ctx.paths.data}/notes/topic/${key}.json`, new Date(ctx.now()), new Date(ctx.now() - 1000));
    pruneNotes(ctx);
  };
  write("first");
  ctx.advance(365 * DAY);
  for (let day = 1; day <= 31; day++) {
    expect(readNote(ctx, "topic", "first")).toEqual({});
    ctx.advance(DAY);
    write(`day-${day}`);
  }
  expect(["first", "day-1"].map((key) => readNote(ctx, "topic", key))).toEqual([undefined, {}]);
});
