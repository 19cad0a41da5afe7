// The night queue's step of an install: it takes the defaults that 0.1.0 wrote by itself out of config.toml.

import { readFileSync } from "node:fs";
import { describeExpected } from "../../core/errors.ts";
import { unlessMissing, writeAtomic } from "../../core/files.ts";
import { shownPath } from "../../core/text.ts";
import type { Part } from "../../services/installer/part.ts";
import { configPath } from "./config.ts";

// Version 0.1.0 wrote each default below a comment. A pair of lines that is still the same was not set by the user.
const OLD_DEFAULTS = new RegExp(
  `^(?:${[
    "# No further job at this 5-hour use\\r?\\nstop_utilization = 60",
    "# No job above this weekly use\\r?\\nweekly_max_utilization = 80",
    '# What a coding job may run\\r?\\nrepo_commands = \\["npm test",.*,"mix test"\\]',
  ].join("|")})$`,
  "gm",
);

export const nightPart: Part = {
  name: "Night queue",
  afterInstall(ctx) {
    const path = configPath(ctx);
    const lines: string[] = [];
    try {
      // Latin-1 gives every other byte back as it was.
      const saved = unlessMissing(() => readFileSync(path, "latin1")) ?? "";
      const text = saved.replace(OLD_DEFAULTS, (pair) => {
        const line = pair.slice(pair.indexOf("\n") + 1);
        lines.push(line.replace(/ = \[.*/, ""));
        return `# ${line}`;
      });
      if (lines.length === 0) return [];
      writeAtomic(path, Buffer.from(text, "latin1"));
    } catch (error) {
      return [`The night queue keeps any defaults that 0.1.0 wrote. ${describeExpected(error)}`];
    }
    return [
      `Night jobs have new defaults, so ${shownPath(ctx, path)} has the old ones commented out: ${lines.join(", ")}. To keep one, remove its #.`,
    ];
  },
};
