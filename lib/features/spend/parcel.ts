// Calls on their way from a thread to the ledger. Packed, they cross faster.
import { isSameLabel, type Label, type MeteredCall } from "../../core/metered.ts";
import type { ReadResult } from "./read-log.ts";

export type Parcel = { labels: Label[]; numbers: Float64Array };

const NUMBERS_PER_CALL = 9;

export function packResult(result: ReadResult): ReadResult<Parcel> {
  return "error" in result ? result : { ...result, calls: pack(result.calls) };
}

export function unpackResult(result: ReadResult<Parcel>): ReadResult {
  return "error" in result ? result : { ...result, calls: unpack(result.calls) };
}

function pack(calls: MeteredCall[]): Parcel {
  const labels: Label[] = [];
  const numbers = new Float64Array(calls.length * NUMBERS_PER_CALL);
  let next = 0;
  for (const call of calls) {
    const last = labels.at(-1);
    if (!last || !isSameLabel(last, call)) labels.push(call);
    const { key, at, input, output, cacheWrite5m, cacheWrite1h, cacheRead, searches } = call;
    numbers.set([labels.length - 1, key, at, input, output, cacheWrite5m, cacheWrite1h, cacheRead, searches], next);
    next += NUMBERS_PER_CALL;
  }
  return { labels, numbers };
}

function unpack({ labels, numbers }: Parcel): MeteredCall[] {
  const calls: MeteredCall[] = [];
  let next = 0;
  const take = (): number => numbers[next++] as number;
  while (next < numbers.length) {
    const { model, session, project, organization, fast, usOnly, original } = labels[take()] as Label;
    calls.push({
      key: take(),
      at: take(),
      model,
      session,
      project,
      organization,
      input: take(),
      output: take(),
      cacheWrite5m: take(),
      cacheWrite1h: take(),
      cacheRead: take(),
      searches: take(),
      fast,
      usOnly,
      original,
    });
  }
  return calls;
}
