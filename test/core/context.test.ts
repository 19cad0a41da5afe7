import { expect, test } from "bun:test";
import { closeSync, constants, openSync, writeSync } from "node:fs";
import { readStream } from "../../lib/core/context.ts";
import { Sandbox } from "../support/sandbox.ts";

test("input on a non-blocking pipe is waited for, and a whole object ends it while the pipe stays open", async () => {
  await using box = new Sandbox({ kit: false });
  Bun.spawnSync(["mkfifo", box.path("pipe")]);
  const pipe = openSync(box.path("pipe"), constants.O_RDWR | constants.O_NONBLOCK);
  const reading = readStream(pipe, 1000, { isJson: true });
  writeSync(pipe, '{"prompt":"é"}');
  expect(await reading).toBe('{"prompt":"é"}');
  closeSync(pipe);
});
