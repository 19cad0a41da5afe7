// Reads logs on several threads when there is enough to read.

import { availableParallelism } from "node:os";
import { hasJit } from "../../core/jit.ts";
import { type CallLabel, isSameLabel, type MeteredCall } from "../../core/metered.ts";
import { sumBy } from "../../core/sum.ts";
import { READER_JIT_POLICY, type ReadRequest, type ReadResult, readLog } from "./read-log.ts";

/** Logs to read in one go, and how many new bytes they hold. */
export type ReadBatch<Request> = { requests: Request[]; bytes: number };

type ReaderThread = Disposable & { backlog(): number; read(requests: ReadRequest[]): Promise<ReadResult[]> };

const WORTH_COMPILING_BYTES = 4 * 1024 * 1024;
// A thread is worth starting only for this much reading. It starts far slower where it must compile its own code.
const BYTES_PER_THREAD = (hasJit() ? 128 : 40) * 1024 * 1024;
// Beyond this, the one thread that writes the ledger cannot keep up.
const MOST_THREADS = 4;
const BACKLOG = 3;

/** Each batch with its results, in order. This thread reads too, whenever it would otherwise wait. */
export async function* readBatches<Request extends ReadRequest>(
  batches: ReadBatch<Request>[],
): AsyncGenerator<[ReadBatch<Request>, ReadResult[]]> {
  const bytes = sumBy(batches, "bytes");
  if (bytes > WORTH_COMPILING_BYTES) Bun.unsafe.setJITPolicy(READER_JIT_POLICY);
  const wanted = Math.min(MOST_THREADS, Math.floor(bytes / BYTES_PER_THREAD));
  using started = new DisposableStack();
  const helpers = wanted > 1 ? Math.min(wanted, availableParallelism()) - 1 : 0;
  const threads = Array.from({ length: helpers }, () => started.use(startThread()));
  const unread = batches.map((batch) => batch.requests).reverse();
  const pending: Promise<ReadResult[]>[] = [];
  const takeNext = (read: ReaderThread["read"]): boolean => {
    const requests = pending.length < 2 * BACKLOG * (helpers + 1) && unread.pop();
    if (requests) pending.push(read(requests));
    return !!requests;
  };
  const isWaiting = (): boolean => !pending[0] || Bun.peek.status(pending[0]) === "pending";
  for (const batch of batches) {
    do {
      // Yielding to the event loop lets the threads' answers arrive.
      if (helpers > 0) await new Promise(setImmediate);
      for (const thread of threads) while (thread.backlog() < BACKLOG && takeNext(thread.read));
    } while (isWaiting() && takeNext(async (requests) => requests.map(readLog)));
    yield [batch, (await pending.shift()) ?? []];
  }
}

function startThread(): ReaderThread {
  // In an executable, a further entry goes by its path from the repository's root.
  const entry = Bun.isStandaloneExecutable
    ? "./lib/features/spend/reader-thread.ts"
    : `${import.meta.dir}/reader-thread.ts`;
  const worker = new Worker(entry, { smol: true });
  const waiting: PromiseWithResolvers<ReadResult[]>[] = [];
  worker.onmessage = ({ data }) => waiting.shift()?.resolve(data.map(unpackResult));
  worker.onerror = ({ message }) => waiting[0]?.reject(new Error(message));
  return {
    backlog: () => waiting.length,
    read(requests) {
      const answer = Promise.withResolvers<ReadResult[]>();
      waiting.push(answer);
      worker.postMessage(requests.map(({ path, kind, bookmark }) => ({ path, kind, bookmark })));
      return answer.promise;
    },
    [Symbol.dispose]: () => worker.terminate(),
  };
}

/** A typed array passes between threads faster than a list of objects. */
type PackedCalls = { labels: CallLabel[]; numbers: Float64Array };

const NUMBERS_PER_CALL = 10;

export function packResult(result: ReadResult): ReadResult<PackedCalls> {
  if ("error" in result) return result;
  const labels: CallLabel[] = [];
  const numbers = new Float64Array(result.calls.length * NUMBERS_PER_CALL);
  let next = 0;
  for (const call of result.calls) {
    const last = labels.at(-1);
    if (!last || !isSameLabel(last, call)) labels.push(call);
    const { key, at, startedAt, input, output, cacheWrite5m, cacheWrite1h, cacheRead, searches } = call;
    numbers.set(
      [labels.length - 1, key, at, startedAt, input, output, cacheWrite5m, cacheWrite1h, cacheRead, searches],
      next,
    );
    next += NUMBERS_PER_CALL;
  }
  return { ...result, calls: { labels, numbers } };
}

function unpackResult(result: ReadResult<PackedCalls>): ReadResult {
  if ("error" in result) return result;
  const { labels, numbers } = result.calls;
  const calls: MeteredCall[] = [];
  let next = 0;
  const take = (): number => numbers[next++] as number;
  while (next < numbers.length) {
    const { model, session, project, organization, fast, usOnly, original } = labels[take()] as CallLabel;
    calls.push({
      key: take(),
      at: take(),
      startedAt: take(),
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
  return { ...result, calls };
}
