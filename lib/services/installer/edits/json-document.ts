// Splices one member into a user's JSON, or out of it. jsonc-parser's own edits reformat the neighbouring lines, after
// which the file could not be given back to the byte.
import { createScanner, type Node, type ParseError, parse, parseTree } from "jsonc-parser";
import { fileError, fromBytes, toBytes, type UserFile, withoutSpace } from "./user-file.ts";

/** What undoing an insert needs: how many of the keys existed, and the text of the empty container that it filled. */
export type Insertion = { depth: number; emptyText?: string; wasBlankFile?: boolean };

const LENIENT = { allowTrailingComma: true };

/** The value at these keys. Throws unless the file is a JSON object with only objects on the way. */
export function nodeAt(file: UserFile, keys: string[]): Node | undefined {
  return nodesAlong(file, keys)[keys.length];
}

/** As the file holds it, one character to a byte. */
export function textOf(file: UserFile, node: Node): string {
  return file.text.slice(node.offset, endOf(node));
}

export function valueAt(file: UserFile, node: Node): unknown {
  return parse(fromBytes(textOf(file, node)), [], LENIENT);
}

export function replaceNode(file: UserFile, node: Node, bytes: string): string {
  return splice(file.text, node.offset, endOf(node), bytes);
}

/** A value in the file's own bytes, indentation and line ends, for a place this many containers deep. */
export function formatValue({ text, eol }: UserFile, value: unknown, depth: number): string {
  const unit = indentOf(text);
  return toBytes(JSON.stringify(value, null, unit)).replaceAll("\n", eol + unit.repeat(depth));
}

/** Sets a key that is not there or, with `asEntry`, appends to the array at the keys. Missing parents are made. */
export function insert(
  original: UserFile,
  { keys, value, asEntry }: { keys: string[]; value: unknown; asEntry?: boolean },
): { text: string; insertion: Insertion } {
  const wasBlankFile = original.text.trim() === "";
  const file = wasBlankFile ? { ...original, text: `{}${original.eol}` } : original;
  const nodes = nodesAlong(file, keys);
  const depth = nodes.length - 1;
  const container = nodes[depth] as Node;
  const [key, ...inner] = keys.slice(depth);
  const nested = inner.reduceRight((child, name) => ({ [name]: child }), asEntry && key ? [value] : value);
  const member = toBytes(key ? `${JSON.stringify(key)}: ` : "") + formatValue(file, nested, depth + 1);
  const newline = (level: number): string => file.eol + indentOf(file.text).repeat(level);
  const close = endOf(container) - 1;
  const at = skipSpaceBack(file.text, close);
  const last = container.children?.at(-1);
  if (!last) {
    const emptyText = wasBlankFile ? original.text : textOf(file, container);
    const text = splice(file.text, at, close, newline(depth + 1) + member + newline(depth));
    return { text, insertion: { depth, emptyText, wasBlankFile } };
  }
  const hasTrailingComma = commaAfter(file.text, last) !== undefined;
  const text = splice(file.text, at, at, newline(depth + 1) + member + (hasTrailingComma ? "," : ""));
  return { text: hasTrailingComma ? text : splice(text, endOf(last), endOf(last), ","), insertion: { depth } };
}

/** Takes out a value that `insert` put in, and the parents made for it unless they have gained other members. */
export function remove(file: UserFile, node: Node, insertion: Insertion): string {
  const member = node.parent?.type === "property" ? node.parent : node;
  const container = member.parent as Node;
  const siblings = container.children ?? [];
  const depth = depthOf(container);
  if (siblings.length === 1 && depth > insertion.depth) return remove(file, container, insertion);
  const previous = siblings[siblings.indexOf(member) - 1];
  const ownComma = commaAfter(file.text, member);
  let text = ownComma === undefined ? file.text : splice(file.text, ownComma, ownComma + 1, "");
  const start = skipSpaceBack(text, member.offset);
  // A line comment before the member must keep its line end, or it would swallow what follows.
  const gap = text.slice(previous ? endOf(previous) : container.offset, start);
  const followsComment = gap
    .match(/\/\*[\s\S]*?\*\/|\/\/.*|,/g)
    ?.at(-1)
    ?.startsWith("//");
  const endsItsLine = /^[ \t]*\r?\n/.test(text.slice(endOf(member)));
  text = splice(text, followsComment && !endsItsLine ? member.offset : start, endOf(member), "");
  const comma = ownComma === undefined && previous ? commaAfter(text, previous) : undefined;
  if (comma !== undefined) return splice(text, comma, comma + 1, "");
  const end = endOf(container) - (file.text.length - text.length);
  const { emptyText, wasBlankFile } = insertion;
  if (emptyText === undefined || depth !== insertion.depth) return text;
  if (wasBlankFile) return withoutSpace(text) === "{}" ? emptyText : text;
  const isAsItWas = withoutSpace(text.slice(container.offset, end)) === withoutSpace(emptyText);
  return isAsItWas ? splice(text, container.offset, end, emptyText) : text;
}

// The root, then the value of each key for as long as there is one.
function nodesAlong(file: UserFile, keys: string[]): Node[] {
  if (file.text.trim() === "") return [];
  const errors: ParseError[] = [];
  const root = parseTree(file.text, errors, LENIENT);
  if (errors[0] || !root) {
    throw fileError(file.path, `is not valid JSON (line ${file.text.slice(0, errors[0]?.offset).split("\n").length})`);
  }
  const nodes = [root];
  for (const [index, key] of keys.entries()) {
    const parent = nodes[index];
    if (!parent) break;
    if (parent.type !== "object") {
      const place = keys.slice(0, index).join(".");
      throw fileError(file.path, index ? `has no object at "${place}"` : "is not a JSON object");
    }
    // Of two equal keys, the last is the one that counts.
    const value = parent.children?.findLast((property) => property.children?.[0]?.value === toBytes(key))
      ?.children?.[1];
    if (value) nodes.push(value);
  }
  return nodes;
}

function commaAfter(text: string, node: Node): number | undefined {
  const scanner = createScanner(text, true);
  scanner.setPosition(endOf(node));
  scanner.scan();
  return text[scanner.getTokenOffset()] === "," ? scanner.getTokenOffset() : undefined;
}

function depthOf(node: Node): number {
  return node.parent ? depthOf(node.parent) + Number(node.parent.type !== "property") : 0;
}

function indentOf(text: string): string {
  // In a file that was written on one line, the first indented key is one of overkit's, at any depth.
  if (/^\{ *"/.test(text)) return "  ";
  return /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
}

function skipSpaceBack(text: string, offset: number): number {
  let start = offset;
  while (/[ \t\r\n]/.test(text[start - 1] ?? "")) start--;
  return start;
}

function splice(text: string, start: number, end: number, replacement: string): string {
  return text.slice(0, start) + replacement + text.slice(end);
}

function endOf(node: Node): number {
  return node.offset + node.length;
}
