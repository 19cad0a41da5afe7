import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { parse } from "jsonc-parser";
import { insert, nodeAt, remove } from "../../../lib/services/installer/edits/json-document.ts";
import type { Edit } from "../../../lib/services/installer/edits/kinds.ts";
import { applyParts, inspectParts } from "../../../lib/services/installer/engine.ts";
import { link, PROGRAM, snapshot } from "../../app/install/helpers.ts";
import { contextIn } from "../../support/context.ts";
import { Sandbox } from "../../support/sandbox.ts";

const parts = (...edits: Edit[]) => [{ name: "Test", edits: () => edits }];
const want = (box: Sandbox, ...edits: Edit[]) => applyParts(contextIn(box), parts(...edits));
const block = (path: string, body = "ours"): Edit => ({ kind: "block", path, comment: "hash", body });
const key = (path: string, value: unknown = "é"): Edit => ({ kind: "jsonKey", path, keys: ["ours"], value });
const entry = (path: string, event: string, value: unknown = { run: 1 }): Edit => ({
  kind: "jsonEntry",
  path,
  keys: ["hooks", event],
  name: "test",
  value,
});

test("undoing a key and entries restores a user's JSON byte for byte", async () => {
  await using box = new Sandbox({ kit: false });
  const texts = [
    "",
    "\n",
    "{}",
    "{ }\n",
    '{"a":1}',
    '\ufeff{\r\n\t"a": "日本",\r\n\t"hooks": {}\r\n}\r\n',
    '// head\n{\n    "a": 1 // why\n}',
    '{\n  "a": [1, 2], /* , */\n}\n',
    "{ // nothing yet\n}",
    '{"hooks":{"Stop":[ ]}}',
    '{"hooks":{"Stop":[{"theirs":true}]},"ours":{ "theirs" : 1 }}',
  ];
  const paths = texts.map((text, index) => box.write(`files/${index}.json`, text));
  const before = snapshot(box, "files");
  await want(box, ...paths.flatMap((path) => [key(path), entry(path, "Stop"), entry(path, "Start")]));
  for (const path of paths) {
    const errors = [];
    const value = parse(box.read(path).replace("\ufeff", ""), errors, { allowTrailingComma: true });
    expect([errors, value.ours, value.hooks.Stop.at(-1), value.hooks.Start]).toEqual([
      [],
      "é",
      { run: 1 },
      [{ run: 1 }],
    ]);
  }
  expect(box.read("files/5.json")).not.toMatch(/[^\r]\n|^ /m);
  expect(box.read("files/6.json")).toContain('"a": 1, // why\n');
  await want(box);
  expect(snapshot(box, "files")).toEqual(before);
});

test("adding and removing a key preserves any JSON object", async () => {
  const documents = fc.dictionary(fc.stringMatching(/^[a-c]{1,2}$/), fc.jsonValue({ maxDepth: 2 }));
  const property = fc.property(documents, fc.constantFrom("", " ", "\t"), (document, indent) => {
    const file = { path: "", bom: "", eol: "\n", text: JSON.stringify(document, null, indent) };
    const { text, insertion } = insert(file, { keys: ["x", "y"], value: [1] });
    expect(JSON.parse(text)).toEqual({ ...JSON.parse(file.text), x: { y: [1] } });
    const changed = { ...file, text };
    expect(remove(changed, nodeAt(changed, ["x", "y"]), insertion)).toBe(file.text);
  });
  await fc.assert(property);
});

test("undoing a block and a line restores a text file byte for byte", async () => {
  await using box = new Sandbox({ kit: false });
  const texts = ["", "a", "a\n", "a\n\n", "\ufeff", "\ufeffa\r\nb", Buffer.from("# caf\xe9\n", "latin1")];
  const paths = texts.map((text, index) => box.write(`files/${index}`, text));
  const before = snapshot(box, "files");
  await want(box, ...paths.flatMap((path): Edit[] => [block(path), { kind: "line", path, line: "@ours" }]));
  expect(box.read("files/5")).toBe(
    "\ufeffa\r\nb\r\n\r\n# >>> overkit >>>\r\nours\r\n# <<< overkit <<<\r\n\r\n@ours\r\n",
  );
  await want(box);
  expect(snapshot(box, "files")).toEqual(before);
});

test("a line that the user had already stays theirs", async () => {
  await using box = new Sandbox({ kit: false });
  const path = box.write("notes.md", "@ours\n");
  await want(box, { kind: "line", path, line: "@ours" });
  await want(box);
  expect(box.read(path)).toBe("@ours\n");
});

test("an upgrade leaves exactly the edits that the new version asks for", async () => {
  await using box = new Sandbox({ kit: false });
  const [rc, json] = [box.write("rc", "first\n"), box.write("hooks.json", "{}")];
  const file: Edit = { kind: "file", path: box.path("old/deep/file"), content: "old" };
  await want(box, block(rc), key(json), entry(json, "Stop"), file);
  box.write(rc, `${box.read(rc).replace("ours\n", "ours\ninside\n")}last\n`);
  box.mergeJson(json, { hooks: { Stop: [{ run: 1 }, "theirs"] } });

  const newer = [block(rc, "newer"), entry(json, "Stop", { run: 2 })];
  const drift = await inspectParts(contextIn(box), parts(...newer));
  expect(drift.map(({ state }) => state)).toEqual(["unwanted", "unwanted", "different", "different"]);
  expect(await want(box, ...newer)).toEqual(drift);
  expect(box.read(rc)).toBe("first\n\n# >>> overkit >>>\nnewer\n# <<< overkit <<<\ninside\nlast\n");
  expect(box.readJson(json)).toEqual({ hooks: { Stop: [{ run: 2 }, "theirs"] } });
  expect(box.exists("old")).toBe(false);

  await want(box);
  expect([box.read(rc), box.readJson(json)]).toEqual(["first\ninside\nlast\n", { hooks: { Stop: ["theirs"] } }]);
});

test("a file that was made for several edits goes when the last of them does", async () => {
  await using box = new Sandbox({ kit: false });
  const json = box.path("new/hooks.json");
  await want(box, entry(json, "Stop"), entry(json, "Start"));
  await want(box, entry(json, "Start"));
  expect(box.readJson(json)).toEqual({ hooks: { Start: [{ run: 1 }] } });
  await want(box);
  expect(box.exists("new")).toBe(false);
});

test("the user's content in one of overkit's files is never lost", async () => {
  await using box = new Sandbox({ kit: false });
  const [taken, tailored] = [box.write("files/taken", "theirs"), box.write("files/tailored", "theirs")];
  const edited = box.path("files/edited");
  const files = [taken, tailored, edited].map(
    (path): Edit => ({ kind: "file", path, content: "ours", keepsUserVersion: path === tailored }),
  );
  await want(box, ...files);
  expect([taken, tailored].map((path) => box.read(path))).toEqual(["ours", "theirs"]);
  box.write(edited, "theirs");
  await want(box);
  expect([taken, tailored, edited].map((path) => box.read(path))).toEqual(["theirs", "theirs", "theirs"]);
});

test("a link whose target is yet to be written is left as it was found", async () => {
  await using box = new Sandbox({ kit: false });
  link(box, "files/settings.json", "dotfiles/settings.json");
  const before = snapshot(box, "files");
  await want(box, key(box.path("files/settings.json")));
  expect(box.readJson("files/dotfiles/settings.json")).toEqual({ ours: "é" });
  await want(box);
  expect(snapshot(box, "files")).toEqual(before);
});

test("a record from a newer version is refused", async () => {
  await using box = new Sandbox({ kit: false });
  box.writeJson(`${PROGRAM}/manifest.json`, { format: 99 });
  await expect(want(box)).rejects.toThrow("is from a newer overkit");
});

test("the indentation does not grow with each entry in a file that was written on one line", async () => {
  await using box = new Sandbox({ kit: false });
  const path = box.write("hooks.json", '{"hooks":{"Stop":[{"theirs":true}]}}');
  await want(box, ...["Stop", "Start", "End"].map((event) => entry(path, event)));
  expect(new Set(box.read(path).match(/^ *(?="run")/gm))).toEqual(new Set([" ".repeat(8)]));
});
