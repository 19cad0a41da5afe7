// Turns what Codex reports into the account and usage records that both clients share. Nothing here reads or writes.
import type { CodexLogin } from "../../clients/codex/app-server.ts";
import { type Bucket, PLAN_BUCKET } from "../../clients/codex/limits.ts";
import { DAY, MINUTE } from "../../core/time.ts";
import type { Account } from "../logins/account.ts";
import { type Usage, type Window, withBlock, withSuccess } from "../usage/usage.ts";

/** The account as a probe found it. `fingerprint` is the login file's stamp, and `login` is absent if Codex gave no answer. */
export function withLogin<T extends Account>(account: T, login: CodexLogin | undefined, fingerprint: string): T {
  if (!login) return { ...account, login: { ...account.login, fingerprint } };
  const known = login.state === "ok" ? login : undefined;
  return {
    ...account,
    kind: known?.kind === "apiKey" ? "apiKey" : "login",
    email: known?.email ?? "",
    organizationName: known?.workspace ?? "",
    login: { presence: known ? "present" : "missing", fingerprint, subscription: known?.plan, method: known?.kind },
    rejected: login.state === "rejected" ? fingerprint : undefined,
  };
}

/** Replaces every figure with the server's own. Earlier refusals are replaced too. */
export function withBuckets(usage: Usage, buckets: Bucket[], refusedAt: number | undefined): Usage {
  const read = { ...usage, windows: buckets.flatMap(windowsOf), blocks: [] };
  return refusedAt === undefined ? read : withPlanRefusal(read, refusedAt);
}

/** Adds the figures of a session's last turn, unless newer ones are known. */
export function withTurn(usage: Usage, bucket: Bucket, wasRefused: boolean): Usage {
  const { readAt } = bucket;
  const windows = windowsOf(bucket);
  const model = windows[0]?.model;
  const knownAt = usage.windows.find((window) => window.model === model)?.readAt ?? 0;
  // A model whose own limit is full explains the refusal, and leaves the plan open.
  const isPlanRefused = wasRefused && !(model && windows.some(({ percent }) => percent >= 100));
  // Codex writes a refusal just after the turn's figures, so those may have been read without it.
  const isNewRefusal = isPlanRefused && readAt === knownAt && usage.blocks.length === 0;
  if (readAt <= knownAt && !isNewRefusal) return usage;
  const read = { ...usage, windows: [...usage.windows.filter((window) => window.model !== model), ...windows] };
  if (isPlanRefused) return withPlanRefusal(read, readAt);
  return model ? read : withSuccess(read, undefined, readAt);
}

// Codex does not say which limit refused a request. The refusal lasts until every full window has reset or, if none is
// full, until the next reset. A later probe or a turn that succeeds ends it sooner.
function withPlanRefusal(usage: Usage, at: number): Usage {
  const plan = usage.windows.filter(({ kind }) => kind !== "model");
  const resets = (windows: Window[]): number[] => windows.flatMap(({ resetsAt }) => resetsAt ?? []);
  const full = plan.filter(({ percent }) => percent >= 100);
  const until = full[0] ? Math.max(...resets(full)) : Math.min(...resets(plan).filter((reset) => reset > at));
  return withBlock(usage, { kind: "other", at, until: Number.isFinite(until) ? until : undefined, isGuess: !full[0] });
}

// Codex's windows can have any length. One of up to a day plays the part of Claude's 5-hour window.
function windowsOf({ id, name = id, windows, readAt }: Bucket): Window[] {
  return windows
    .map(({ minutes = 0, ...figures }): Window => {
      const window = { ...figures, minutes, readAt };
      if (id !== PLAN_BUCKET) return { ...window, kind: "model", model: name };
      return { ...window, kind: minutes * MINUTE > DAY ? "weekly" : "five_hour" };
    })
    .sort((one, other) => (one.minutes ?? 0) - (other.minutes ?? 0));
}
