import { expect, test } from "bun:test";
import { chmodSync, rmSync, statSync, symlinkSync } from "node:fs";
import { recentFailures } from "../../lib/core/failures.ts";
import { codexWith, homeOf } from "../accounts/codex/setup.ts";
import { expectLoginsIntact } from "../app/commands/cswap/expect-logins.ts";
import { register, registered } from "../app/commands/cswap/setup.ts";
import { contextIn } from "../support/context.ts";
import { expireAccessToken, logIn } from "../support/logins.ts";
import { Sandbox } from "../support/sandbox.ts";

const DATA = ".local/share/overkit";
// Root is bound by a folder's mode only without these capabilities.
const AS_USER = process.getuid() === 0 ? ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-all"] : [];
const withFilesUpTo = (blocks) => ["sh", "-c", `trap '' XFSZ; ulimit -f ${blocks}; exec "$@"`, "sh"];

function readOnly(box, folder) {
  const { mode } = statSync(box.path(folder));
  chmodSync(box.path(folder), 0o500);
  return { [Symbol.dispose]: () => chmodSync(box.path(folder), mode) };
}

function expectClearError({ code, stderr }, advice) {
  expect(stderr).toMatch(advice);
  expect(stderr).not.toMatch(/^\s+at |sk-ant-/m);
  expect(code).toBe(1);
}

// strace makes the nth call of one kind fail, and each one after it.
test.if(process.platform === "linux").each([
  ["a file", "fsync"],
  ["a lock", "/^mkdir"],
  ["the database", "pwrite64"],
])("a disk that fills at any write of %s loses no login", async (_, calls) => {
  await using box = new Sandbox();
  await register(box, "ann", "bob");
  let live = "ann";
  let stops = 0;
  for (let call = 1; ; call += calls === "pwrite64" ? 2 : 1) {
    const filler = ["strace", "-o", "/dev/null", "-e", `inject=${calls}:error=ENOSPC:when=${call}+`];
    const result = await box.run([...filler, "cswap", "switch", live === "ann" ? "bob" : "ann"]);
    await box.succeed(["cswap", "list", "--cached"]);
    live = expectLoginsIntact(box);
    if (result.code === 0) break;
    expectClearError(result, /space/);
    stops++;
  }
  expect(stops).toBeGreaterThanOrEqual(4);
});

test.if(process.platform === "linux").each([".claude/.credentials.json", ".claude.json"])(
  "a switch works with %s mounted on its own",
  async (name) => {
    await using box = new Sandbox();
    await register(box, "ann", "bob");
    const { ino } = statSync(box.path(name));
    // strace picks a rename by its source, a temporary file named after the process. With -D that keeps the shell's id.
    const trace = `exec strace -D -o /dev/null -P "$HOME/${name}.$$.tmp" -e inject=/^rename:error=EBUSY`;
    await box.succeed(["sh", "-c", `${trace} "$@"`, "sh", "cswap", "switch", "bob"]);
    expect([expectLoginsIntact(box), statSync(box.path(name)).ino]).toEqual(["bob", ino]);
    expect(box.readJson(".claude.json").oauthAccount.emailAddress).toStartWith("bob");
  },
);

test("a switch that could not write .claude.json does not begin", async () => {
  await using box = new Sandbox();
  await register(box, "ann", "bob");
  box.write("store/claude.json", box.read(".claude.json"));
  rmSync(box.path(".claude.json"));
  symlinkSync("store/claude.json", box.path(".claude.json"));
  const before = box.read(".claude/.credentials.json");
  using _store = readOnly(box, "store");
  expectClearError(await box.run([...AS_USER, "cswap", "switch", "bob"]), /store\/claude\.json/);
  expect(box.read(".claude/.credentials.json")).toBe(before);
  await box.succeed([...AS_USER, "cswap", "list", "--cached"]);
});

test("a switch to an adopted folder on a full disk does not begin", async () => {
  await using box = new Sandbox();
  await register(box, "ann");
  logIn(box, box.service.addAccount("bob"), ".claude-bob");
  await box.succeed(["cswap", "add", "--dir", "~/.claude-bob", "--alias", "bob"]);
  expectClearError(await box.run([...withFilesUpTo(1000), "cswap", "switch", "bob"]), /saved in .*\.claude-bob/);
  expect(expectLoginsIntact(box)).toBe("ann");
});

test("a switch stops at a read-only folder and names it, whichever it is", async () => {
  await using box = new Sandbox();
  await register(box, "ann", "bob");
  const homes = ["ann", "bob"].map((name) => registered(box, name).home);
  for (const folder of [".", ".claude", `${DATA}/homes`, ...homes]) {
    {
      using _readOnly = readOnly(box, folder);
      const result = await box.run([...AS_USER, "cswap", "switch", "bob"]);
      expectClearError(result, /permissions/);
      expect(result.stderr).toContain(box.path(folder));
    }
    await box.succeed(["cswap", "list", "--cached"]);
    expect(expectLoginsIntact(box)).toBe("ann");
  }
});

test.each([
  ["full", withFilesUpTo(0), /space/],
  ["read-only", AS_USER, /writable|permissions/],
])("with overkit's own folder %s, only commands fail", async (kind, prefix, advice) => {
  await using box = new Sandbox();
  await register(box, "ann", "bob");
  {
    using _readOnly = kind === "read-only" ? readOnly(box, DATA) : undefined;
    for (const line of ["cswap switch bob", "cswap remove bob --yes", "overnight add hi", "ccherd agents"]) {
      const result = await box.run([...prefix, ...line.split(" ")]);
      expectClearError(result, advice);
      expect(result.stderr).toContain(box.path(DATA));
    }
    const stdin = JSON.stringify({ hook_event_name: "Stop", session_id: "s", model: { display_name: "Opus" } });
    expect(await box.succeed([...prefix, "statusline"], { stdin })).toMatch(/Opus.*⚠ overkit doctor/);
    expect(await box.succeed([...prefix, "swap-guard", "hook", "stop"], { stdin })).toBe("");
  }
  expect(expectLoginsIntact(box)).toBe("ann");
});

test.each([
  ["nearly full", withFilesUpTo(1000)],
  ["read-only", AS_USER],
])("no client is started to renew a login in a home that is %s", async (kind, prefix) => {
  await using box = new Sandbox();
  await register(box, "ann", "bob");
  const codex = await codexWith(box, "cy");
  const { home, id } = registered(box, "bob");
  await box.succeed(["cswap", "dir", "bob"]);
  expireAccessToken(box, home);
  {
    using _claude = kind === "read-only" ? readOnly(box, home) : undefined;
    using _codex = kind === "read-only" ? readOnly(box, homeOf("cy")) : undefined;
    await box.succeed([...prefix, "cswap", "--worker", "probe", JSON.stringify([[id], 0])]);
    expect(recentFailures(contextIn(box), 0)[0].message).toContain(`could not be saved in ${home}`);
    expectClearError(await box.run([...prefix, "cswap", "run", "bob", "--", "-p", "hi"]), /could not be saved/);
    const asked = await box.run([
      ...prefix,
      "codex-swap",
      "--worker",
      "probe",
      JSON.stringify([[`codex:${box.path(homeOf("cy"))}`], 0]),
    ]);
    expect(asked.stderr + JSON.stringify(recentFailures(contextIn(box), 0))).toContain(box.path(homeOf("cy")));
  }
  expect([box.service.requests("refresh"), codex.paths]).toEqual([[], []]);
  expect(expectLoginsIntact(box)).toBe("ann");
});
