import { expect, test } from "bun:test";
import { mkdirSync, rmSync, symlinkSync } from "node:fs";
import { updateUsage } from "../../../lib/accounts/usage/record.ts";
import { takeMappings } from "../../../lib/app/migrate/claude-swap-records.ts";
import { HOUR } from "../../../lib/core/time.ts";
import { cswapJson, register, registered } from "../../app/commands/cswap/setup.ts";
import { contextIn } from "../../support/context.ts";
import { Sandbox } from "../../support/sandbox.ts";

/** Three accounts, with ann live, and a `claude` that prints its config folder. */
async function machine() {
  const box = new Sandbox();
  await register(box, "ann", "bob", "cat");
  for (const folder of ["api/src", "api/vendor", "api-v2"]) mkdirSync(box.path(folder), { recursive: true });
  box.tools.standIn("claude", 'echo "$CLAUDE_CONFIG_DIR"');
  const homes = new Map(["ann", "bob", "cat"].map((name) => [`${registered(box, name).home}\n`, name]));
  const launch = (folder, args = [], env = {}) =>
    box.run(["swap-guard", "launch", "--", ...args], { cwd: box.path(folder), env });
  const startsOn = async (...call) => {
    const { stdout, stderr } = await launch(...call);
    return stdout === "\n" ? "live" : (homes.get(stdout) ?? stderr);
  };
  return { box, launch, startsOn, [Symbol.asyncDispose]: () => box[Symbol.asyncDispose]() };
}

function use(box, name, percent) {
  const windows = [{ kind: "five_hour", percent, resetsAt: Date.now() + HOUR, readAt: Date.now() }];
  updateUsage(contextIn(box), registered(box, name).id, () => ({ windows, blocks: [] }));
}

test("a folder uses the nearest mapping above its real path", async () => {
  await using set = await machine();
  const { box, startsOn } = set;
  symlinkSync(box.path("api"), box.path("link"));
  await box.succeed(["cswap", "map", "BOB", "~/link/"]);
  await box.succeed(["cswap", "map", "cat"], { cwd: box.path("api/vendor") });
  const folders = ["api", "link/src", "api/vendor", "api-v2"];
  expect(await Promise.all(folders.map((folder) => startsOn(folder)))).toEqual(["bob", "bob", "cat", "live"]);
  expect(await box.succeed(["cswap", "run"], { cwd: box.path("api/src") })).toContain(registered(box, "bob").home);
  expect(await box.succeed(["cswap", "map"], { cwd: box.path("api/src") })).toMatch(
    /● ~\/api +bob.*\n +~\/api\/vendor +cat/,
  );

  expect(await box.run(["cswap", "unmap", "~/api/src"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("from ~/api."),
  });
  expect(await box.succeed(["cswap", "unmap", "~/api/vendor"])).toContain("now follows ~/api (bob)");
  expect(await box.run(["cswap", "map", "bob", "~/nowhere"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("not a folder"),
  });
  rmSync(box.path("api"), { recursive: true });
  expect(await box.succeed(["cswap", "map"])).toContain("folder gone");
  await box.succeed(["cswap", "unmap", "~/api"]);
  expect((await cswapJson(box, "map")).mappings).toEqual([]);
});

test("housekeeping, and a shell's own config folder in the same pool, are left alone", async () => {
  await using set = await machine();
  const { box, launch, startsOn } = set;
  await box.succeed(["cswap", "map", "bob", "~/api"]);
  const lines = [["--effort", "low", "mcp", "list"], ["--version"], ["--name", "mcp"], ["-p", "--", "update"]];
  expect(await Promise.all(lines.map((args) => startsOn("api", args)))).toEqual(["live", "live", "bob", "bob"]);
  const { home } = registered(box, "cat");
  expect(await launch("api", [], { CLAUDE_CONFIG_DIR: home })).toMatchObject({
    stdout: `${home}\n`,
    stderr: "",
  });
});

test("an auto project moves to the best account only when it has none with room", async () => {
  await using set = await machine();
  const { box, startsOn } = set;
  await box.succeed(["cswap", "map", "auto", "~/api"]);
  const after = async (figures) => {
    for (const [name, percent] of Object.entries(figures)) use(box, name, percent);
    return await startsOn("api/src");
  };
  expect(await after({ ann: 50, bob: 10, cat: 30 })).toBe("bob");
  expect(await after({ bob: 85 })).toBe("bob");
  expect(await after({ bob: 100 })).toBe("cat");
  await box.succeed(["overkit", "config", "set", "projects.switchAt", "80"]);
  expect(await after({ cat: 80 })).toBe("ann");
  expect(await after({ ann: 100, cat: 100 })).toBe("ann");
  const { moves } = await cswapJson(box, "history");
  expect(moves.filter(({ subject }) => subject === "~/api").map(({ to, reason }) => `${to.alias}: ${reason}`)).toEqual([
    expect.stringContaining("ann: 5h at 80%, ahead of the limit"),
    expect.stringContaining("cat: 5h at 100%"),
    expect.stringContaining("bob: first start"),
  ]);
});

test("without its account, or with its record damaged, a mapped folder starts nothing", async () => {
  await using set = await machine();
  const { box, launch, startsOn } = set;
  for (const [name, percent] of Object.entries({ ann: 50, bob: 10, cat: 30 })) use(box, name, percent);
  await box.succeed(["cswap", "map", "bob", "~/api"]);
  await box.succeed(["cswap", "map", "auto", "~/api-v2"]);
  expect(await startsOn("api-v2")).toBe("bob");
  expect((await box.run(["cswap", "remove", "bob", "--yes"])).stderr).toContain("~/api is mapped to this account");
  await box.succeed(["cswap", "move", "cat", "2"]);
  expect(await launch("api")).toMatchObject({
    code: 1,
    stdout: "",
    stderr: expect.stringContaining("bob, which has been removed"),
  });
  expect(await startsOn("api-v2")).toBe("cat");
  expect(await box.succeed(["cswap", "map"])).toContain("account removed");
  box.write(`${contextIn(box).paths.data}/projects.json`, "{");
  expect(await launch("api")).toMatchObject({
    code: 1,
    stdout: "",
    stderr: expect.stringContaining("projects.json is damaged"),
  });
});

test("claude-swap's mappings are imported only for folders that are not yet mapped", async () => {
  await using set = await machine();
  const { box, startsOn } = set;
  const { email, organizationUuid } = registered(box, "bob");
  const owner = { email: email.toUpperCase(), organizationUuid, added: "2027-01-02T06:58:30Z" };
  const mappings = {
    [box.path("api")]: owner,
    [box.path("api/vendor")]: { ...owner, organizationUuid: "another" },
    [box.path("api-v2")]: owner,
  };
  box.write("mappings.json", `\ufeff${JSON.stringify({ schemaVersion: 1, mappings })}\r\n`);
  await box.succeed(["cswap", "map", "cat", "~/api-v2"]);
  expect(takeMappings(contextIn(box), box.path("mappings.json"))).toEqual([
    expect.stringContaining("api/vendor is mapped"),
  ]);
  expect(await Promise.all(["api", "api/vendor", "api-v2"].map((folder) => startsOn(folder)))).toEqual([
    "bob",
    expect.stringContaining("has been removed"),
    "cat",
  ]);
});
