import { expect, test } from "bun:test";
import { readdirSync, readFileSync, rmSync } from "node:fs";
import { patchAccount } from "../../lib/accounts/logins/roster.ts";
import { expectLoginsIntact } from "../app/commands/cswap/expect-logins.ts";
import { register, registered } from "../app/commands/cswap/setup.ts";
import { contextIn } from "../support/context.ts";
import { logIn } from "../support/logins.ts";
import { Sandbox } from "../support/sandbox.ts";

const DATA = ".local/share/overkit";
const STATE = `${DATA}/state.db`;
const LIST = ["cswap", "list", "--cached", "--json"];

const bytes = (box) => readFileSync(box.path(STATE));
const keptCopies = (box) => readdirSync(box.path(DATA)).filter((name) => /^state\.db\.damaged-\d+$/.test(name));
const roll = (json) => JSON.parse(json).accounts.map(({ number, alias }) => `${number} ${alias}`);

const DAMAGE = {
  "is not a database": () => "not a database ".repeat(500),
  "is cut short": (file) => file.subarray(0, 6000),
  "has an unknown format": (file) => file.fill(9, 47, 48),
  "has lost its pages": (file) => file.fill(0xff, 4096),
  "has garbled rows": (file) => Buffer.from(file.toString("latin1").replaceAll('{"id"', "\0\0\0\0\0"), "latin1"),
};

test.each(Object.keys(DAMAGE))("the accounts are recovered from a database that %s", async (kind) => {
  await using box = new Sandbox();
  await register(box, "ann", "bob");
  await box.succeed(["cswap", "move", "bob", "7"]);
  box.write(STATE, DAMAGE[kind](bytes(box)));
  const { stderr } = await box.run(["cswap", "list", "--cached"]);
  expect(stderr).toMatch(/^.*state\.db was damaged\. It is kept as .*\n$/);
  expect(keptCopies(box)).toHaveLength(1);
  expect(roll(await box.succeed(LIST))).toEqual(["1 ann", "7 bob"]);
  await box.succeed(["cswap", "switch"]);
  expect(expectLoginsIntact(box)).toBe("bob");
});

test("commands that meet the damage together set it aside once", async () => {
  await using box = new Sandbox();
  await register(box, "ann", "bob");
  box.write(STATE, "not a database ".repeat(500));
  await Promise.all(Array.from({ length: 12 }, () => box.run(LIST)));
  expect(keptCopies(box).map((name) => box.read(`${DATA}/${name}`).slice(0, 14))).toEqual(["not a database"]);
  expect(roll(await box.succeed(LIST))).toEqual(["1 ann", "2 bob"]);
  expect(expectLoginsIntact(box)).toBe("ann");
});

test("the statusline recovers from a damaged database, and shows the damage", async () => {
  await using box = new Sandbox();
  await register(box, "ann");
  box.write(STATE, DAMAGE["has lost its pages"](bytes(box)));
  box.writeJson(`${DATA}/notes/statusline/launch.json`, { at: Date.now(), upkeepAt: Date.now() });
  expect(await box.succeed(["statusline"])).toMatch(/ann.*state\.db was damaged/s);
});

test("a damaged night queue keeps its jobs, and the damage shows until it is acknowledged", async () => {
  await using box = new Sandbox();
  await register(box, "ann");
  await box.succeed(["overnight", "add", "count the herons"]);
  box.write(`${DATA}/overnight.db`, readFileSync(box.path(`${DATA}/overnight.db`)).fill(0, 0, 4096));
  const mentions = async () => {
    const commands = [["overnight", "list"], ["overkit", "doctor"], ["statusline"], ["cswap", "status"]];
    const results = [];
    for (const command of commands) results.push(await box.run(command));
    expect(results[0].stdout).toContain("count the herons");
    return results.map(({ stdout, stderr }) => (stdout + stderr).includes("overnight.db was damaged"));
  };
  expect(await mentions()).toEqual([true, true, true, false]);
  expect((await box.run(["overnight", "status"])).stderr).toContain("Recovered 1 row, and none is missing");
  expect((await box.run(["overkit", "queue", "list"])).stderr).toContain("overnight.db was damaged");
  await box.run(["overkit", "doctor", "--fix"]);
  expect(await mentions()).toEqual([false, false, false, false]);
});

test("a row with a garbled field loses no account", async () => {
  await using box = new Sandbox();
  await register(box, "ann", "bob");
  const { id, home } = registered(box, "bob");
  for (const fields of [{ home: undefined }, { home: `${home}x` }, { login: "x" }]) {
    patchAccount(contextIn(box), id, fields);
    await box.succeed(["cswap", "switch", "ann"]);
    await box.succeed(["cswap", "switch", "bob"]);
    expect(registered(box, "bob")).toMatchObject({ number: 2, home });
    expect(expectLoginsIntact(box)).toBe("bob");
  }
});

test("an account that a database from a backup lacks comes back, under a free number", async () => {
  await using box = new Sandbox();
  await register(box, "ann");
  await box.succeed(["cswap", "move", "ann", "2"]);
  const backup = bytes(box);
  await box.succeed(["cswap", "move", "ann", "1"]);
  logIn(box, box.service.addAccount("bob"));
  await box.succeed(["cswap", "add", "--alias", "bob"]);
  await box.succeed(["cswap", "switch", "ann"]);
  box.write(STATE, backup);
  expect(roll(await box.succeed(LIST))).toEqual(["2 ann", "3 bob"]);
  expect(expectLoginsIntact(box)).toBe("ann");
});

test("an id that is garbled in the database or in a label makes no second account", async () => {
  await using box = new Sandbox();
  await register(box, "ann", "bob");
  const { id, home } = registered(box, "bob");
  const ctx = contextIn(box);
  const garblings = [
    () => patchAccount(ctx, id, { id: `x${id}` }),
    () => box.write(`${home}.json`, box.read(`${home}.json`).replace(id, `x${id}`)),
  ];
  for (const [round, garble] of garblings.entries()) {
    garble();
    box.mergeJson(".claude.json", { numStartups: round });
    expect(roll(await box.succeed(LIST))).toEqual(["1 ann", "2 bob"]);
    expect(registered(box, "bob").id).toBe(id);
    expect(expectLoginsIntact(box)).toBe("ann");
  }
});

test("a damaged label or lock file is repaired", async () => {
  await using box = new Sandbox();
  await register(box, "ann", "bob");
  const label = box.write(`${registered(box, "bob").home}.json`, "\0\0");
  box.write(`${DATA}/locks/logins`, "not a database ".repeat(500));
  box.mergeJson(".claude.json", { numStartups: 2 });
  await box.succeed(LIST);
  expect(box.readJson(label).account.alias).toBe("bob");
  for (const suffix of ["", "-wal", "-shm"]) rmSync(box.path(STATE + suffix), { force: true });
  expect(roll(await box.succeed(LIST))).toEqual(["1 ann", "2 bob"]);
});
