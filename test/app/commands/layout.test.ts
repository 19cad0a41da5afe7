import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { COMMAND_LINES, SHARED_VERBS } from "../../../bin/overkit.ts";

const COMMANDS = join(import.meta.dir, "../../../lib/app/commands");

test.each(Object.entries(COMMAND_LINES))(
  "each verb of %s is the default export of the file with its name",
  async (name, load) => {
    const all = Object.entries((await load()).cli.verbs);
    const verbs = Object.fromEntries(all.filter(([verb, loadVerb]) => loadVerb !== SHARED_VERBS[verb]));
    const folder = join(COMMANDS, name);
    // A file whose name starts with an underscore holds what several verbs share.
    const files = existsSync(folder) ? [...new Bun.Glob("[!_]*.ts").scanSync(folder)] : [];
    expect(files.sort()).toEqual(
      Object.keys(verbs)
        .map((verb) => `${verb}.ts`)
        .sort(),
    );
    for (const [verb, loadVerb] of Object.entries(verbs)) {
      const exported = (await import(join(folder, `${verb}.ts`))).default;
      // `overkit complete` needs the verbs of every executable, so its file exports a function that takes them.
      const expected = typeof exported === "function" ? exported(COMMAND_LINES) : exported;
      expect((await loadVerb()).default.summary).toBe(expected.summary);
    }
  },
);
