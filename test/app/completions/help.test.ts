import { expect, test } from "bun:test";
import { readdirSync } from "node:fs";
import { COMMAND_LINES } from "../../../bin/overkit.ts";
import { EXECUTABLES } from "../../../lib/core/paths.ts";
import { COMMANDS_PAGE, commandsPage, everyCommand } from "../../../scripts/commands-page.ts";
import { CHECKOUT } from "../../support/build.ts";
import { contextIn } from "../../support/context.ts";
import { Sandbox } from "../../support/sandbox.ts";

test("the --help of every executable and verb has an example", async () => {
  await using box = new Sandbox({ kit: false });
  expect(Object.keys(COMMAND_LINES).sort()).toEqual([...EXECUTABLES]);
  expect(readdirSync(`${CHECKOUT}/bin`).sort()).toEqual(EXECUTABLES.map((name) => `${name}.ts`));
  const example = new RegExp(`\nEXAMPLES\n\n  .*\\b(${EXECUTABLES.join("|")})\\b`);
  const lacking: string[] = [];
  for (const { path } of await everyCommand()) {
    const ctx = contextIn(box);
    const { main } = await import(`../../../bin/${path[0]}.ts`);
    expect(await main(ctx, [...path.slice(1), "--help"])).toBe(0);
    if (!example.test(ctx.stdout)) lacking.push(path.join(" "));
  }
  expect(lacking).toEqual([]);
});

test("docs/commands.md is current (renew it with: bun scripts/commands-page.ts)", async () => {
  expect(await Bun.file(COMMANDS_PAGE).text()).toBe(await commandsPage());
});
