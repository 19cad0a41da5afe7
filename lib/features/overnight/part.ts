// The night queue's step of an install: it takes the limits that 0.1.0 wrote by itself out of config.toml.

import { readFileSync } from "node:fs";
import { describeExpected } from "../../core/errors.ts";
import { unlessMissing, writeAtomic } from "../../core/files.ts";
import { shownPath } from "../../core/text.ts";
import type { Part } from "../../services/installer/part.ts";
import { configPath } from "./config.ts";

// Version 0.1.0 wrote each default below a comment. A pair of lines that is still the same was not set by the user.
const OLD_DEFAULTS =
  /^# (?:No further job at this 5-hour use\r?\n(stop_utilization = 60)|No job above this weekly use\r?\n(weekly_max_utilization = 80))$/gm;

export const nightPart: Part = {
  name: "Night queue",
  afterInstall(ctx) {
    const path = configPath(ctx);
    const lines: string[] = [];
    try {
      // Latin-1 gives every other byte back as it was.
      const saved = unlessMissing(() => readFileSync(path, "latin1")) ?? "";
      const text = saved.replace(OLD_DEFAULTS, (_, stop?: string, weekly?: string) => {
        const line = stop ?? weekly ?? "";
        lines.push(line);
        return `# ${line}`;
      });
      if (lines.length === 0) return [];
      writeAtomic(path, Buffer.from(text, "latin1"));
    } catch (error) {
      return [`The night queue keeps any limits that 0.1.0 wrote. ${describeExpected(error)}`];
    }
    return [
      `Night jobs now use only spare quota, so ${shownPath(ctx, path)} has the old defaults commented out: ${lines.join(", ")}. To keep one, remove its #.`,
    ];
  },
};
