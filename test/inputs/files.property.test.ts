// The parsers and editors of people's files.
import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import * as fc from "fast-check";
import { parse } from "jsonc-parser";
import { parseExport } from "../../lib/app/migrate/claude-swap-entry.ts";
import { readInstructions } from "../../lib/clients/claude/instructions.ts";
import { saveSetting } from "../../lib/core/save-setting.ts";
import { textSetting } from "../../lib/core/settings.ts";
import { oneLine } from "../../lib/core/text.ts";
import {
  checkPackage,
  formatHeader,
  formatPackage,
  parseHeader,
  parsePackage,
} from "../../lib/features/handoff/package.ts";
import { escapeMarkdown } from "../../lib/features/overnight/report.ts";
import { newestListed, PLATFORMS, releaseFileName } from "../../lib/features/update/checksums.ts";
import { cron } from "../../lib/os/schedulers.ts";
import { jsonKeyKind } from "../../lib/services/installer/edits/json.ts";
import { blockKind, lineKind } from "../../lib/services/installer/edits/text.ts";
import { tomlDefaultsKind } from "../../lib/services/installer/edits/toml-defaults.ts";
import { findCheckout } from "../../lib/views/statusline/checkout.ts";
import { contextIn } from "../support/context.ts";
import { Sandbox } from "../support/sandbox.ts";
import { anyText, damaged, orRefused } from "./arbitraries.ts";

const eol = fc.constantFrom("\n", "\r\n");
const bom = fc.constantFrom("", "\ufeff");
const joined = (...pieces: string[]) => fc.array(fc.constantFrom(...pieces)).map((chosen) => chosen.join(""));

/** Makes the edit, and expects its undoing to give back the same bytes. Returns the text in between. */
async function editAndUndo(box: Sandbox, kind, edit: object, content: string | Buffer): Promise<string> {
  const [ctx, path] = [contextIn(box), box.write("file", content)];
  const step = await kind.plan(ctx, { ...edit, path });
  await step.apply();
  const edited = box.read(path).replace(/^\ufeff/, "");
  expect((await kind.plan(ctx, { ...edit, path }, step.receipt)).state).toBe("current");
  await (await kind.planUndo(ctx, path, step.receipt)).apply();
  expect(readFileSync(path, "latin1")).toBe(Buffer.from(content).toString("latin1"));
  return edited;
}

test("removing an added block or line restores the file byte for byte", async () => {
  await using box = new Sandbox({ kit: false });
  const bytes = joined("a", " ", "\n", "\r", "\r\n", "\xe9", "\xa0", "\xef\xbb\xbf", "# overkit").map((text) =>
    Buffer.from(text, "latin1"),
  );
  const property = fc.property(bytes, async (content) => {
    expect(await editAndUndo(box, blockKind, { comment: "hash", body: "é" }, content)).toMatch(/^é$/m);
    expect(await editAndUndo(box, lineKind, { line: "@ours" }, content)).toMatch(/^@ours$/m);
  });
  await fc.assert(property, { numRuns: 60, examples: [[Buffer.from("a\rb\r")]] });
});

test("removing an added key restores JSON with comments byte for byte", async () => {
  await using box = new Sandbox({ kit: false });
  const gaps = fc.array(joined("", " ", "\n", "\r\n", "// é, }\n", "/* , */"), { minLength: 6, maxLength: 6 });
  const shapes = fc.constantFrom(["{", "}"], ["{", '"a"', ":", "[1]", "}"], ["{", '"a":"//"', ",", "}"]);
  const property = fc.property(bom, shapes, gaps, async (mark, tokens, spaces) => {
    const text = tokens.map((token, index) => spaces[index] + token).join("") + spaces[5];
    const errors = [];
    const edited = await editAndUndo(box, jsonKeyKind, { keys: ["ours"], value: "é" }, mark + text);
    expect([parse(edited, errors, { allowTrailingComma: true }), errors]).toEqual([{ ...parse(text), ours: "é" }, []]);
  });
  await fc.assert(property, { numRuns: 60 });
});

test("Latin-1 survives in a value that was replaced, and beside keys that the user has moved", async () => {
  await using box = new Sandbox({ kit: false });
  for (const text of ['{"ours":"café"}', "{ /* café */ }"]) {
    await editAndUndo(box, jsonKeyKind, { keys: ["ours"], value: "é" }, Buffer.from(text, "latin1"));
  }
  const path = box.write("file", Buffer.from("[ours]\nb = 1 # café\na=1\nc = 1 # café\nd=1\n", "latin1"));
  const step = await tomlDefaultsKind.planUndo(contextIn(box), path, {
    table: "ours",
    added: { a: 1, d: 1 },
    inserted: "a = 1\nd = 1\n",
  });
  expect(step).toEqual({ state: "kept", reason: "Remove these yourself: a, d" });
});

test("setting a TOML value changes nothing else in the file", async () => {
  await using box = new Sandbox({ kit: false });
  const ctx = contextIn(box);
  const own = fc.constantFrom(
    [],
    ["[ours] # kept"],
    ["[ours]", "b = 'x'  # kept"],
    ["ours.b = 1"],
    ["ours = { b = 1 }"],
    ['[ "ours" ]', "b = 1", ""],
  );
  const others = fc
    .subarray(["", "[other]", "# kept é", 'text = """', "[[list]]", "n = 1_000"])
    .map((lines) => lines.flatMap((line) => (line.endsWith('"""') ? [line, "[ours]", '"""'] : line)));
  const setting = textSetting({ key: "ours.a", description: "", default: "" });
  const property = fc.property(
    bom,
    own,
    others,
    eol,
    fc.boolean(),
    anyText,
    async (mark, first, rest, end, isEnded, a) => {
      const text = [...first, ...rest].join(end) + (isEnded ? end : "");
      const before = Bun.TOML.parse(text);
      box.write(ctx.paths.settings, mark + text);
      await saveSetting(ctx, setting, a);
      const saved = box.read(ctx.paths.settings).slice(mark.length);
      expect(Bun.TOML.parse(saved)).toEqual({ ...before, ours: { ...before.ours, a } });
      expect(saved.split("# kept").length).toBeGreaterThanOrEqual(text.split("# kept").length);
      const edited = await editAndUndo(box, tomlDefaultsKind, { table: "ours", values: { a: "é" } }, mark + text);
      expect(Bun.TOML.parse(edited)).toEqual({ ...before, ours: { ...before.ours, a: "é" } });
    },
  );
  await fc.assert(property, { numRuns: 60 });
});

test("a crontab keeps every line that is not overkit's", async () => {
  await using box = new Sandbox({ kit: false });
  const ctx = contextIn(box);
  const table = joined("MAILTO=é\n", "\n", "# * * * * * old # overkit tick\n", "@daily echo 50\\% # overkit ticks\r\n");
  const property = fc.property(table, table, async (before, after) => {
    box.write(box.tools.crontab, `#\n${before}* * * * * old # overkit tick\n${after}`);
    await cron.register(ctx, ["/a b/100%", "tick"]);
    expect(await cron.isRegistered(ctx, ["/a b/100%", "tick"])).toBe(true);
    await cron.unregister(ctx);
    expect(box.read(box.tools.crontab)).toBe(`#\n${before}${after}`);
  });
  await fc.assert(property, { numRuns: 15 });
});

test("a handoff package is read back as it was written, with any line ends", async () => {
  const line = fc.stringMatching(/^[a-z][ a-z#*é]{0,9}[a-z]$/);
  const text = fc
    .array(fc.oneof(line, fc.constant("```\n## quoted\n```")), { minLength: 1, maxLength: 4 })
    .map((lines) => lines.join("\n"));
  const content = fc.record({ goal: line, lead: text, sections: fc.array(fc.record({ heading: line, text })) });
  const header = fc.record({ folder: anyText.map(oneLine), createdAt: fc.nat().map((seconds) => seconds * 1000) });
  const property = fc.property(header, content, fc.constantFrom("\n", "\r\n", "\r"), (first, written, end) => {
    const saved = `${formatHeader(first)}\n${formatPackage(written)}\n`.replaceAll("\n", end);
    expect([parseHeader(saved), parsePackage(saved)]).toEqual([first, written]);
  });
  await fc.assert(property);
});

test("a package that is accepted loses no word", async () => {
  const body = joined("\n", "\r\n", "## ", "# ", "```", "~~~", "word", " ", "\n## Next steps\n");
  const property = fc.property(body, async (text) => {
    const taken = await orRefused(() => checkPackage(`# Goal\n${text}`));
    if (taken) expect(formatPackage(taken).split("word")).toHaveLength(text.split("word").length);
  });
  await fc.assert(property, { numRuns: 300 });
});

test("importing a damaged export never prints a token", async () => {
  const original = await Bun.file(`${import.meta.dir}/../fixtures/claude-swap/export.cswap`).json();
  const property = fc.property(damaged(original), (document) => {
    try {
      expect(parseExport(JSON.stringify(document) ?? "", "It").length).toBe(document.accounts.length);
    } catch (error) {
      expect(error).toMatchObject({ type: "ValidationError", message: expect.not.stringContaining("sk-ant") });
    }
  });
  await fc.assert(property, { numRuns: 400 });
});

test("the newest release is found in a list of checksums, in any order and spelling", async () => {
  const release = fc.tuple(fc.nat(11), fc.nat(11), fc.constantFrom(...PLATFORMS, "npm"));
  const property = fc.property(
    fc.uniqueArray(release, { selector: String }),
    eol,
    fc.constantFrom("  ", " *"),
    (releases, end, gap) => {
      const files = releases.map(([major, minor, flavour], index) => {
        const version = `${major}.${minor}.0`;
        return {
          flavour,
          rank: major * 100 + minor,
          name: releaseFileName(version, flavour),
          version,
          sha256: `${index}`.padStart(64, "a"),
        };
      });
      const text = files.map(({ sha256, name }) => sha256.toUpperCase() + gap + name + end).join("");
      for (const [flavour, own] of Map.groupBy(files, (file) => file.flavour)) {
        expect(own.sort((one, other) => other.rank - one.rank)[0]).toMatchObject(newestListed(text, flavour));
      }
    },
  );
  await fc.assert(property);
});

test("the branch of a checkout and of a worktree is the one that git names", async () => {
  await using box = new Sandbox({ kit: false });
  const git = (cwd: string, ...args: string[]) =>
    box.run(["git", "-c", "user.name=A", "-c", "user.email=a@b", ...args], { cwd });
  for (const args of ["init", "commit --allow-empty -m Start", "worktree add ../linked"])
    await git("project", ...args.split(" "));
  const name = joined("a", "é", "/", "refs/heads/", "deadbeef", "#", "@", "\xa0", "\u2028").map((text) => `x${text}`);
  const property = fc.property(fc.constantFrom("project", "linked"), name, async (folder, branch) => {
    await git(folder, "checkout", "-b", branch);
    const named = (await git(folder, "branch", "--show-current")).stdout.slice(0, -1);
    expect(findCheckout(contextIn(box), box.path(folder, "src"))?.head).toBe(named);
  });
  await fc.assert(property, { numRuns: 20 });
});

test("a CLAUDE.md imports the files that it names outside code and comments", async () => {
  await using box = new Sandbox({ kit: false });
  const forms = ["@%", "see @% now", "`@%`", "```\n@%\n```", "<!--\n@%\n-->", "me@%"];
  const property = fc.property(fc.array(fc.nat(forms.length - 1)), bom, eol, (chosen, mark, end) => {
    const text = chosen.map((form, index) => forms[form].replace("%", `${index}.md`)).join("\n");
    const { missing } = readInstructions(box.write("CLAUDE.md", mark + text.replaceAll("\n", end)), box.home);
    expect(missing.map(({ path }) => path)).toEqual(
      chosen.flatMap((form, index) => (form < 2 ? box.path(`${index}.md`) : [])),
    );
  });
  await fc.assert(property);
});

test("text that is escaped for a report renders as itself", async () => {
  const property = fc.property(anyText.map(oneLine), (text) => {
    const rendered = Bun.markdown.html(`a${escapeMarkdown(text)}a`).trim();
    expect(rendered).toBe(`<p>a${Bun.escapeHTML(text).replaceAll("&#x27;", "'")}a</p>`);
  });
  await fc.assert(property, { numRuns: 300 });
});
