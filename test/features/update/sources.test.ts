import { expect, test } from "bun:test";
import { chmodSync, readdirSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import * as fc from "fast-check";
import { main } from "../../../bin/overkit.ts";
import { withoutColour } from "../../../lib/core/text.ts";
import { newestListed, thisPlatform } from "../../../lib/features/update/checksums.ts";
import { checkForUpdate, findOffer } from "../../../lib/features/update/offer.ts";
import { absoluteSource, parseSource, recordedSource } from "../../../lib/features/update/source.ts";
import { notedLatest, noteLatest, updateText } from "../../../lib/features/update/status.ts";
import { version } from "../../../package.json";
import { packArchive, writeChecksums } from "../../../scripts/release/pack.ts";
import { link, PROGRAM } from "../../app/install/helpers.ts";
import { anyText, orRefused } from "../../inputs/arbitraries.ts";
import { contextIn, runMain } from "../../support/context.ts";
import { Sandbox } from "../../support/sandbox.ts";
import { waitFor } from "../../support/wait.ts";
import { NEXT, releaseIn } from "./releases.ts";

/** Releases a script as the program, which leaves the file `installed` if it is asked to install. */
async function publish(box: Sandbox, script = `echo overkit ${NEXT}`, named = NEXT) {
  const release = releaseIn(box, named);
  const body = `#!/bin/sh\ncase "$*" in "install --yes --source"*) touch "$HOME/installed" ;; *) ${script} ;; esac`;
  const archive = await packArchive(release, thisPlatform(), box.write("program", body));
  await writeChecksums(release.out);
  box.writeJson(`${PROGRAM}/source.json`, { source: release.out });
  return archive;
}

const update = (box: Sandbox, ...args: string[]) => runMain(box, main, ["update", ...args]);

test.each([
  ["is damaged", undefined, "does not match its checksum"],
  ["does not run here", "exit 126", "does not run on this machine"],
  ["is another version", "echo overkit 0.0.1", 'reports its version as "overkit 0.0.1"'],
  ["cannot set itself up", '[ "$1" = --version ] || { echo "Bad settings.json" >&2; exit 1; }', "Bad settings.json"],
])("a release that %s is not installed", async (_, script, cause) => {
  await using box = new Sandbox({ kit: false });
  const archive = await publish(box, script);
  if (!script) box.write(archive, "cut short");
  const { code, output } = await update(box);
  expect(output).toContain(cause);
  expect(output).toContain("Nothing was changed.");
  expect([code, box.exists("installed")]).toEqual([1, false]);
});

test("an older release is installed only by force", async () => {
  await using box = new Sandbox({ kit: false });
  await publish(box, "echo overkit 0.0.1", "0.0.1");
  expect((await update(box)).output).toContain(`overkit ${version} is up to date`);
  expect(box.exists("installed")).toBe(false);
  expect([(await update(box, "--force")).code, box.exists("installed")]).toEqual([0, true]);
});

test("an update from a web address is installed only without --check", async () => {
  await using box = new Sandbox({ kit: false });
  await publish(box);
  const fetch = async (request: Request) => {
    const file = Bun.file(box.path(`my downloads${new URL(request.url).pathname}`));
    return (await file.exists()) ? new Response(file) : new Response("", { status: 404 });
  };
  const { origin } = box.own(Bun.serve({ hostname: "127.0.0.1", port: 0, fetch })).url;
  expect((await update(box, "--check", "--source", origin)).output).toContain(`overkit ${NEXT} is available`);
  expect([box.exists("installed"), recordedSource(contextIn(box))]).toEqual([false, box.path("my downloads")]);
  expect((await update(box, "--source", `${origin}/elsewhere`)).output).toContain("status 404");
  expect([(await update(box, "--source", `${origin}/`)).code, box.exists("installed")]).toEqual([0, true]);
});

test("an unknown, missing or world-writable source is refused with a fix", async () => {
  await using box = new Sandbox({ kit: false });
  const refusal = async (...args: string[]) => {
    const { code, output } = await update(box, ...args);
    expect([code, output.includes("overkit update --source")]).toEqual([1, true]);
    return output;
  };
  expect(await refusal()).toContain("no record");
  expect(await refusal("--source", "nowhere")).toContain("does not exist");
  expect(await refusal("--source", ".")).toContain("is not a checkout");
  await publish(box);
  chmodSync(box.path("my downloads"), 0o777);
  expect(await refusal()).toContain("another user can write to");
});

test("a source's address is accepted only if it is encrypted or on loopback", async () => {
  await using box = new Sandbox({ kit: false });
  for (const address of ["http://example.com/kit", "git://example.com/kit", "git+http://example.com/kit"]) {
    expect(() => parseSource(address)).toThrow("not encrypted");
  }
  expect(absoluteSource(contextIn(box), "git+https://me:secret@example.com/kit")).toBe("git+https://example.com/kit");
});

test("the newest file for this system is chosen from the checksums, whatever their line ends", () => {
  const names = ["0.9.0-linux-x64", "0.10.0-linux-x64", "0.10.0-rc.1-linux-x64", "2.0.0-darwin-arm64"];
  const files = [...names.map((name) => `overkit-${name}.tar.gz`), "../overkit-3.0.0-linux-x64.tar.gz"];
  const checksums = files.map((file) => `${"a".repeat(64)}  ${file}\r\n`).join("");
  expect(newestListed(checksums, "linux-x64")?.version).toBe("0.10.0");
  expect(newestListed(checksums, "linux-arm64")).toBeUndefined();
});

test("the background check stays silent when it is off or its source is gone", async () => {
  await using box = new Sandbox({ kit: false });
  await publish(box);
  const [on, off] = [contextIn(box), contextIn(box, { env: { OVERCLAUDE_NO_UPDATE_CHECK: "1" } })];
  await checkForUpdate(off);
  expect(notedLatest(on)).toBeUndefined();
  await checkForUpdate(on);
  rmSync(box.path("my downloads"), { recursive: true });
  await checkForUpdate(on);
  expect(updateText(on, withoutColour)).toBe(`⬆ overkit ${NEXT} available`);
  const whenOff = updateText(off, withoutColour);
  noteLatest(on, version);
  expect([whenOff, updateText(on, withoutColour)]).toEqual([undefined, undefined]);
});

test("an interrupted update leaves no download behind", async () => {
  await using box = new Sandbox();
  await publish(box, 'touch "$HOME/trying"; while [ -e "$0" ]; do sleep 0.1; done');
  const TMPDIR = dirname(box.write("scratch/other", ""));
  const running = box.start(["overkit", "update"], { env: { TMPDIR } });
  await waitFor(() => box.exists("trying"));
  running.kill("SIGINT");
  expect((await running.result()).stderr).toContain("The update was interrupted. Nothing was changed.");
  expect([readdirSync(TMPDIR), box.exists("installed")]).toEqual([["other"], false]);
});

test("a checkout in which work is going on is copied as it stands, without an editor's lock", async () => {
  await using box = new Sandbox({ kit: false });
  box.writeJson("checkout/package.json", { name: "overkit", version: NEXT });
  for (const name of ["install.sh", "scripts/multicall.ts"]) box.write(`checkout/${name}`, "edited");
  link(box, "checkout/scripts/.#multicall.ts", "ann@mini.4242");
  const offer = await findOffer(contextIn(box), box.path("checkout"), box.project);
  expect(readdirSync(`${await offer.fetch()}/scripts`)).toEqual(["multicall.ts"]);
});

test("no address is recorded with its password", async () => {
  await using box = new Sandbox({ kit: false });
  const address = fc.record({
    git: fc.constantFrom("", "git+"),
    scheme: fc.constantFrom("https", "HTTPS", "http", "HTTP", "ftp", "git", "ssh"),
    user: fc.constantFrom("", "me@", "me:secret@", "me:a@secret@", "localhost:secret@"),
    host: fc.constantFrom("example.com", "localhost.example.com", "localhost"),
    branch: fc.constantFrom(undefined, "main", "fix/#12"),
  });
  const property = fc.asyncProperty(address, async ({ git, scheme, user, host, branch }) => {
    const recorded = absoluteSource(
      contextIn(box),
      `${git}${scheme}://${user}${host}/kit.git${branch ? `#${branch}` : ""}`,
    );
    expect(recorded).not.toContain("secret");
    expect(absoluteSource(contextIn(box), recorded)).toBe(recorded);
    const isSafe = /https|ssh/i.test(scheme) || host === "localhost";
    const source = {
      kind: "git",
      url: expect.stringMatching(`^${scheme}://(me@|localhost@)?${host}/kit.git$`),
      branch,
    };
    expect(await orRefused(() => parseSource(recorded))).toEqual(isSafe ? source : undefined);
  });
  await fc.assert(property);
  await fc.assert(
    fc.asyncProperty(anyText, async (text) => {
      expect(await orRefused(() => parseSource(`${box.path("missing")}/${text}`))).toBeUndefined();
    }),
  );
});
