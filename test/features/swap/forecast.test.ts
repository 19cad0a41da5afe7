import { expect, test } from "bun:test";
import { HOUR, SECOND } from "../../../lib/core/time.ts";
import { isAboutToFill, withSamples } from "../../../lib/features/swap/move-ahead.ts";

// Each row has the readings as [seconds ago, percent], oldest first.
test.each([
  ["98% with no rate", [[0, 98]], {}, true],
  ["97% with no rate", [[0, 97]], {}, false],
  [
    "a slow climb",
    [
      [120, 94],
      [0, 96],
    ],
    {},
    false,
  ],
  [
    "a fast climb",
    [
      [10, 90],
      [0, 95],
    ],
    {},
    true,
  ],
  [
    "a climb that has stopped",
    [
      [300, 90],
      [290, 95],
    ],
    {},
    false,
  ],
  [
    "a jump that is far from the limit",
    [
      [1, 20],
      [0, 70],
    ],
    {},
    false,
  ],
  [
    "two readings close together",
    [
      [0.1, 89],
      [0, 90],
    ],
    {},
    false,
  ],
  [
    "a steady climb",
    [
      [30, 88],
      [0, 93],
    ],
    {},
    false,
  ],
  [
    "the same with a keychain",
    [
      [30, 88],
      [0, 93],
    ],
    { switchMs: 30 * SECOND },
    true,
  ],
  [
    "a climb that only probes see",
    [
      [180, 80],
      [0, 90],
    ],
    { source: "probes" },
    true,
  ],
  [
    "the same on a model's own limit",
    [
      [180, 80],
      [0, 90],
    ],
    { kind: "model" },
    true,
  ],
  [
    "a fast climb just before the reset",
    [
      [10, 90],
      [0, 95],
    ],
    { resetsIn: SECOND },
    false,
  ],
])("about to fill: %s", (_name, readings, { kind = "weekly", resetsIn = HOUR, ...timing }, expected) => {
  const now = Date.now();
  const windows = readings.map(([ago, percent]) => ({
    kind,
    percent,
    readAt: now - ago * SECOND,
    resetsAt: now + resetsIn,
  }));
  const samples = windows.reduce((known, window) => withSamples(known, [window]), []);
  expect(isAboutToFill(windows.at(-1), samples, { now, source: "replies", switchMs: 0, ...timing })).toBe(expected);
});
