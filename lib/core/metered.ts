// A model call as either client logs it, in one shape for both.

/** The classes do not overlap: `input` is what was neither read from the cache nor written to it. */
export type Tokens = { input: number; output: number; cacheWrite5m: number; cacheWrite1h: number; cacheRead: number };

export type MeteredCall = Tokens & {
  /** The same wherever the call is logged again. */
  key: number;
  at: number;
  /** When the reply's first row was logged, if other replies may have its key, as behind a relay. Otherwise 0. */
  startedAt: number;
  model: string;
  session: string;
  project: string;
  /** The organization that served it, or empty where the log does not say. */
  organization: string;
  searches: number;
  fast: boolean;
  usOnly: boolean;
  /** Set in a forked thread: the call is a replay if this one of its parent's was made before the fork. */
  original?: { key: number; before: number };
};

/** The model, session and other fields that consecutive calls usually share. */
export type CallLabel = Omit<MeteredCall, keyof Tokens | "key" | "at" | "startedAt" | "searches">;

/** What a log's earlier lines said that its later ones need. It is kept between scans, as JSON. */
export type LogMemory = Record<string, unknown>;

export type UsageLogFormat<Memory extends LogMemory = LogMemory> = {
  /** Only a line that holds one of these is read. */
  markers: Buffer[];
  /** Adds the lines' calls to `calls`, and updates `memory` by replacing its fields. */
  readLines(lines: Buffer[], memory: Memory, calls: MeteredCall[]): void;
};

export const UNKNOWN_MODEL = "unknown";

/** 53 bits, which a million calls share by chance in one ledger out of 18,000. Keys are stored: the hash must stay. */
export function callKey(identity: string): number {
  return Number(Bun.hash.xxHash3(identity) >> 11n);
}

export function promptTokens(tokens: Tokens): number {
  return tokens.input + tokens.cacheWrite5m + tokens.cacheWrite1h + tokens.cacheRead;
}

export function allTokens(tokens: Tokens): number {
  return promptTokens(tokens) + tokens.output;
}

export function isSameLabel(one: CallLabel, other: CallLabel): boolean {
  return (
    one.model === other.model &&
    one.session === other.session &&
    one.project === other.project &&
    one.organization === other.organization &&
    one.fast === other.fast &&
    one.usOnly === other.usOnly &&
    one.original === other.original
  );
}
