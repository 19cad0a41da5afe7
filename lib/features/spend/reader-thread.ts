// The entry of a worker thread. scripts/build.ts compiles it into the executable beside the main entry.

import { READER_JIT_POLICY, type ReadRequest, readLog } from "./read-log.ts";
import { packResult } from "./readers.ts";

declare const self: Worker;

Bun.unsafe.setJITPolicy(READER_JIT_POLICY);
self.onmessage = ({ data }: { data: ReadRequest[] }): void => self.postMessage(data.map(readLog).map(packResult));
