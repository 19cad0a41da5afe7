// Pairs a run's tool calls with their results, to tell which commands ran and which were refused.

import type { ModelReply, RunEvent } from "../../clients/claude/headless.ts";
import { isJsonObject } from "../../core/json.ts";
import type { CommandRecord } from "./job.ts";

type Call = ModelReply["calls"][number];

// A sandbox shows only in the errors that it causes. A path that it hides looks missing, so that counts as a failure.
const REFUSAL =
  /^.*(Permission (to use|for this).*denied|denied by your permission|requested permissions|requires approval|was blocked|No such tool available|Read-only file system|Operation not permitted|deny network|blocked by network allowlist|CONNECT tunnel failed).*$/im;

/** Reports each command once. Disposing reports those that the end of the run has cut short. */
export function watchCommands(report: (command: CommandRecord) => void): Disposable & { take(event: RunEvent): void } {
  const open = new Map<string | undefined, Call>();
  return {
    take(event) {
      if (event.type === "reply") for (const call of event.calls) open.set(call.id, call);
      if (event.type !== "toolResults") return;
      for (const { id, text, isError } of event.results) {
        const call = open.get(id);
        open.delete(id);
        const refusal =
          isError || text.includes("<sandbox_violations>") ? REFUSAL.exec(text.slice(-4000))?.[0] : undefined;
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

function describeCall({ name, input }: Call): string {
  const { command, file_path, url, path } = isJsonObject(input) ? input : {};
  return name === "Bash" ? String(command) : `${name} ${file_path ?? url ?? path ?? ""}`.trim();
}
