import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { CHECKOUT } from "../support/build.ts";
import { codeSpans, PAGES } from "./pages.ts";

test("every source path in docs/architecture.md exists", () => {
  const page = PAGES.find(({ path }) => path === "docs/architecture.md");
  const paths = codeSpans(page?.prose ?? "").filter((span) => /^(bin|lib|scripts|test)\//.test(span));
  expect(paths).toContain("lib/app/commands/cswap/switch.ts");
  expect(paths.filter((path) => !existsSync(join(CHECKOUT, path)))).toEqual([]);
});
