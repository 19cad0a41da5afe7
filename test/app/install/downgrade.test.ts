import { expect, test } from "bun:test";
import { DATABASES } from "../../../lib/app/install/data.ts";
import { openDatabase } from "../../../lib/core/database.ts";
import { CHECKOUT } from "../../support/build.ts";
import { contextIn } from "../../support/context.ts";
import { Sandbox } from "../../support/sandbox.ts";
import { overkit, PROGRAM } from "./helpers.ts";

test("a version that cannot read a database does not install itself", async () => {
  await using box = new Sandbox({ kit: false });
  for (const spec of DATABASES) {
    const database = openDatabase(contextIn(box), spec);
    database.run(`PRAGMA user_version = ${spec.migrations.length + 1}`);
    for (const flags of [[], ["--dry-run"]]) {
      expect((await overkit(box, ["install", ...flags])).stderr).toContain(`${spec.name}.db is from a newer overkit`);
    }
    database.run(`PRAGMA user_version = ${spec.migrations.length}`);
    database.close();
  }
  expect(box.exists(PROGRAM)).toBe(false);
  expect((await overkit(box, ["install", "--dry-run"])).code).toBe(0);
});

test("every database is among those that install looks at", async () => {
  const paths = [...new Bun.Glob("lib/**/*.ts").scanSync({ cwd: CHECKOUT, absolute: true })];
  const sources = await Promise.all(paths.map((path) => Bun.file(path).text()));
  expect(sources.join().match(/: DatabaseSpec = /g)).toHaveLength(DATABASES.length);
});
