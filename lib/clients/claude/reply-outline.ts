// Lets a scan skip most JSON parsing. Half of a reply's rows are replaced by the next row, and most of a row is content.
// A row has an outline only if it is laid out as Claude Code 2.1.358 writes it. Any other has to be parsed whole.
import { compileLightly } from "../../core/jit.ts";

/** Where a row's parts start. The content lies between the id and the usage, so nothing in it is taken for them. */
export type Outline = { line: Buffer; id: number; content: number; usage: number; request: number; output: number };

export const USAGE = Buffer.from('"usage"');

/** Anthropic's request ids are this long, and unique. A relay may leave them out, or give every reply the same ids. */
export const REQUEST_ID_LENGTH = 28;

const MESSAGE_ID = Buffer.from('"id":"msg_');
const REQUEST_ID = Buffer.from('"requestId":"');
const OUTPUT = Buffer.from('"output_tokens":');
const CONTENT_START = Buffer.from('"content":[');
const CONTENT_END = Buffer.from('],"stop_reason":');
const [QUOTE, OPENING_BRACKET, CLOSING_BRACE, ZERO] = [34, 91, 125, 48];

// Joining the two ends as bytes is faster than joining them as strings.
const shortened = Buffer.allocUnsafeSlow(16 * 1024);

compileLightly(outline, isContinuedBy, withoutContent, isSameString, numberAt);

export function outline(line: Buffer): Outline | undefined {
  const content = line.indexOf(CONTENT_START);
  const id = content < 0 ? -1 : line.lastIndexOf(MESSAGE_ID, content);
  if (id < 0 || line.lastIndexOf(USAGE, content) >= 0) return undefined;
  const usage = line.lastIndexOf(USAGE);
  const output = usage < 0 ? -1 : line.indexOf(OUTPUT, usage);
  // In a list, it would be one iteration's figure.
  if (output < 0 || line.lastIndexOf(OPENING_BRACKET, output) > usage) return undefined;
  const request = line.indexOf(REQUEST_ID, output);
  if (request < 0 && line.includes(REQUEST_ID)) return undefined;
  return { line, id, content, usage, request, output: numberAt(line, output + OUTPUT.length) };
}

/** Whether the very next row is a whole one of the same reply, with no less output. */
export function isContinuedBy(row: Outline, next: Outline): boolean {
  const { line } = row;
  const nextLine = next.line;
  return (
    next.output >= row.output &&
    row.request >= 0 &&
    line[row.request + REQUEST_ID.length + REQUEST_ID_LENGTH] === QUOTE &&
    nextLine.byteOffset === line.byteOffset + line.length + 1 &&
    nextLine[nextLine.length - 1] === CLOSING_BRACE &&
    isSameString(line, row.id, nextLine, next.id, MESSAGE_ID) &&
    isSameString(line, row.request, nextLine, next.request, REQUEST_ID)
  );
}

export function withoutContent({ line, content, usage }: Outline): string | undefined {
  const headLength = content + CONTENT_START.length;
  const end = line.lastIndexOf(CONTENT_END, usage);
  const length = headLength + line.length - end;
  if (end < headLength || length > shortened.length) return undefined;
  line.copy(shortened, 0, 0, headLength);
  line.copy(shortened, headLength, end);
  return shortened.toString("utf8", 0, length);
}

/** Whether the strings that follow `name` at these two places are the same. */
function isSameString(one: Buffer, at: number, other: Buffer, otherAt: number, name: Buffer): boolean {
  if (otherAt < 0) return false;
  for (let step = name.length; at + step < one.length && one[at + step] === other[otherAt + step]; step++) {
    if (one[at + step] === QUOTE) return true;
  }
  return false;
}

function numberAt(line: Buffer, start: number): number {
  let value = 0;
  let at = start;
  for (; ((line[at] ?? 0) - ZERO) >>> 0 < 10; at++) value = 10 * value + (line[at] ?? 0) - ZERO;
  return at > start ? value : Number.NaN;
}
