import { afterAll } from "bun:test";
import * as fc from "fast-check";
import { removeSandboxes } from "./sandbox.ts";

// Longer than any one wait in the rig, so that a wait fails first and says what it was waiting for.
const SET_TIMEOUT = 'require("bun:test").setDefaultTimeout(600_000);';

// In Bun 1.5 a timeout set from here holds only for the first file, and bunfig.toml has no such setting.
// So each file gets the call, on its first line to keep the line numbers.
Bun.plugin({
  name: "test timeout",
  setup(loader): void {
    loader.onLoad({ filter: /\.test\.ts$/ }, async ({ path }) => ({
      contents: SET_TIMEOUT + (await Bun.file(path).text()),
      loader: "ts",
    }));
  },
});

// Every property sees the same cases on every run. SEED=2 tries others.
fc.configureGlobal({ seed: Number(process.env.SEED ?? 1) });

afterAll(removeSandboxes);
