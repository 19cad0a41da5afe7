import { expect, test } from "bun:test";
import { lstatSync, readdirSync, statSync, symlinkSync } from "node:fs";
import { fileStamp, readText, writeAtomic } from "../../lib/core/files.ts";
import { Sandbox } from "../support/sandbox.ts";

const modeOf = (path: string) => statSync(path).mode & 0o777;

test("a write goes through a link and keeps the file's mode", async () => {
  await using box = new Sandbox({ kit: false });
  const target = box.write("dotfiles/settings.json", "old", 0o640);
  symlinkSync("dotfiles/settings.json", box.path("link"));
  const stamp = fileStamp(target);
  writeAtomic(box.path("link"), "new");
  expect([readText(target), modeOf(target), lstatSync(box.path("link")).isSymbolicLink()]).toEqual([
    "new",
    0o640,
    true,
  ]);
  expect(fileStamp(target)).not.toBe(stamp);
});

test("a link to a file that does not exist yet is followed, and what is new is private", async () => {
  await using box = new Sandbox({ kit: false });
  symlinkSync("later/file", box.path("link"));
  writeAtomic(box.path("link"), "new");
  expect([box.read("later/file"), modeOf(box.path("later/file")), modeOf(box.path("later"))]).toEqual([
    "new",
    0o600,
    0o700,
  ]);
});

test("a link is replaced on request, and its target left alone", async () => {
  await using box = new Sandbox({ kit: false });
  symlinkSync(box.write("target", "old"), box.path("link"));
  writeAtomic(box.path("link"), "new", { replaceLink: true });
  expect([box.read("link"), box.read("target")]).toEqual(["new", "old"]);
});

test("a write that fails leaves nothing behind", async () => {
  await using box = new Sandbox({ kit: false });
  box.write("place/folder/file", "kept");
  expect(() => writeAtomic(box.path("place/folder"), "new")).toThrow();
  expect(readdirSync(box.path("place"))).toEqual(["folder"]);
});

test("reading tells a missing file from an unreadable one", async () => {
  await using box = new Sandbox({ kit: false });
  expect(readText(box.write("marked", "\ufeff{}"))).toBe("{}");
  expect([readText(box.path("absent")), readText(box.path("marked/below"))]).toEqual([undefined, undefined]);
  expect(() => readText(box.home)).toThrow("EISDIR");
});
