// Pairs a run's tool calls with their results, to tell which commands ran and which were refused.

import type { ModelReply, RunEvent } from "../../clients/claude/headless.ts";
import { isJsonObject } from "../../core/json.ts";
import { type Confinement, isWithin } from "./confinement.ts";
import type { CommandRecord, Job } from "./job.ts";

type ReplyCall = ModelReply["calls"][number];

// A sandbox shows only in the errors that it causes.
const REFUSAL =
  /^.*(Permission (to use|for this).*denied|denied by your permission|requested permissions|requires approval|was blocked|No such tool available|Read-only file system|Operation not permitted|deny network|blocked by network allowlist|CONNECT tunnel failed).*$/im;

/** Reports each command once. Disposing reports those that the end of the run has cut short. */
export function watchCommands(
  job: Pick<Job, "onCommand" | "confinement">,
): Disposable & { take(event: RunEvent): void } {
  const report = (command: CommandRecord): void => job.onCommand?.(command);
  const open = new Map<string | undefined, ReplyCall>();
  return {
    take(event) {
      if (event.type === "reply") for (const call of event.calls) open.set(call.id, call);
      if (event.type !== "toolResults") return;
      for (const { id, text, isError } of event.results) {
        const call = open.get(id);
        open.delete(id);
        const refusal =
          isError || text.includes("<sandbox_violations>") ? refusalIn(text.slice(-4000), job.confinement) : undefined;
        if (!call || !(refusal || call.name === "Bash")) continue;
        const detail = refusal ?? (isError ? text.trim().split("\n").at(-1) : undefined);
        report({ text: describeCall(call), outcome: refusal ? "refused" : isError ? "failed" : "ran", detail });
      }
    },
    [Symbol.dispose]() {
      for (const call of open.values())
        if (call.name === "Bash") report({ text: describeCall(call), outcome: "failed", detail: "It was cut short." });
    },
  };
}

function refusalIn(output: string, confinement: Confinement | undefined): string | undefined {
  const { unreadable = [], readable = [] } = confinement?.isSandboxed ? confinement : {};
  const isHidden = (path: string): boolean =>
    unreadable.some((one) => isWithin(path, one)) && !readable.some((one) => isWithin(path, one));
  // On Linux, a path that the sandbox hides looks missing.
  const missing = output.match(/^.*No such file or directory.*$/gm) ?? [];
  return REFUSAL.exec(output)?.[0] ?? missing.find((line) => line.match(/\/[^\s:'"]+/g)?.some(isHidden));
}

function describeCall({ name, input }: ReplyCall): string {
  const { command, file_path, url, path } = isJsonObject(input) ? input : {};
  return name === "Bash" ? String(command) : `${name} ${file_path ?? url ?? path ?? ""}`.trim();
}
