import { expect, test } from "bun:test";
import { acquireMutex } from "../../lib/core/mutex.ts";
import { contextIn } from "../support/context.ts";
import { Sandbox } from "../support/sandbox.ts";

test("each named mutex has one holder at a time", async () => {
  await using box = new Sandbox({ kit: false });
  const ctx = contextIn(box);
  const first = await acquireMutex(ctx, "work");
  expect(await acquireMutex(ctx, "work")).toBeUndefined();
  using other = await acquireMutex(ctx, "other");
  const waiting = acquireMutex(ctx, "work", 60_000);
  first?.[Symbol.dispose]();
  using second = await waiting;
  expect([other, second]).not.toContain(undefined);
});

test("a mutex is free as soon as its holder is killed", async () => {
  await using box = new Sandbox({ kit: false });
  const ctx = contextIn(box);
  const script = `
    import { acquireMutex } from ${JSON.stringify(import.meta.resolve("../../lib/core/mutex.ts"))};
    using held = await acquireMutex(${JSON.stringify({ paths: ctx.paths })}, "work");
    console.log("held");
    await Bun.stdin.text();`;
  const holder = box.start([process.execPath, box.write("hold.ts", script)]);
  await holder.waitUntil(() => holder.stdout.includes("held"), "the lock");
  expect(await acquireMutex(ctx, "work")).toBeUndefined();
  holder.kill("SIGKILL");
  await holder.result();
  using freed = await acquireMutex(ctx, "work");
  expect(freed).toBeDefined();
});
